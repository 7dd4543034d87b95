// The program with a maker, `maker`, and an identity, `owner`.
#pragma once

#include "tests/cli/program.hpp"

namespace hashgrove::testing {

class MakerProgram : public Program {
 protected:
  MakerProgram() {
    expect({"maker", "maker", "--name", "Acme factory"}, 0);
    expect({"identity", "owner"}, 0);
    write_text(scratch / "message", "a message\n");
  }

  static Words signed_keygen(unsigned count, const Words& more = {}) {
    return keygen(count, Words{"--to", "owner.pub", "--maker", "maker"} + more);
  }

  static Words check(const std::string& what = "keys") { return {"check", what, "--maker", "maker.crt"}; }

  /// As stock OpenSSL verifies and reads it.
  [[nodiscard]] nlohmann::json statement_in(const std::string& folder,
                                            const std::string& certificate = "maker.crt") const {
    shell("openssl cms -verify -inform PEM -in " + folder + "/statement.cms -CAfile " + certificate +
          " -out read.json");
    return nlohmann::json::parse(read_text(scratch / "read.json"));
  }
};

}  // namespace hashgrove::testing
