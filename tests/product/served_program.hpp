// The program, and a server of it on a port of its own.
#pragma once

#include "tests/cli/program.hpp"

namespace hashgrove::testing {

class ServedProgram : public Program {
 protected:
  /// `arguments` are those of `serve`, without an address.
  void serve(Words arguments) {
    arguments.insert(arguments.end(), {"--listen", "127.0.0.1:0", "--json"});
    server = start(arguments);
    ASSERT_TRUE(eventually([&] { return server->out_so_far().ends_with('\n') || server->has_ended(); }));
    ASSERT_FALSE(server->has_ended()) << server->err_so_far();
    const std::string bound = json_lines(server->out_so_far()).at(0).at("address");
    address = "localhost" + bound.substr(bound.find(':'));
  }

  std::unique_ptr<Child> server;
  std::string address;
};

}  // namespace hashgrove::testing
