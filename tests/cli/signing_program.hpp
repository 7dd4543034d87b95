// The program with one key, `keys/k.key`, and one file to sign, `message`.
#pragma once

#include "tests/cli/program.hpp"

namespace hashgrove::testing {

class SigningProgram : public Program {
 protected:
  SigningProgram() { write_text(scratch / "message", "a message\n"); }

  void make_key(const std::string& set, const Words& more = {}) const {
    Words arguments = {"keygen", set, "--id", "k", "--out", "keys"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    expect(arguments, 0);
  }

  void make_active_key(const std::string& set, const std::string& from = "0") const {
    make_key(set);
    expect({"activate", key, "--from", from}, 0, "Activated");
  }

  /// The index of a signature of `message`, by its own bytes; or "invalid".
  [[nodiscard]] std::string index_of(const std::string& signature) const {
    return json_lines(run({"verify", "keys/k.pub", "message", signature, "--json"}).out)
        .at(0)
        .value("index", "invalid");
  }

  [[nodiscard]] std::string sign_into(const std::string& out) const {
    expect({"sign", key, "message", "--out", out}, 0, "Signed");
    return index_of(out);
  }

  [[nodiscard]] nlohmann::json inspected() const {
    return json_lines(run({"inspect", key, "--json"}).out).at(0);
  }

  std::string key = "keys/k.key";
};

}  // namespace hashgrove::testing
