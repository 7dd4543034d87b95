#include "cli/commands.hpp"
#include "cli/process.hpp"

int main(int argc, char** argv) {
  using namespace hashgrove::cli;
  prepare_process(argv);
  Console console("hashgrove");
  return console.run([&] {
    Parser parser(console);
    for (const auto add : {add_making_commands, add_batch_commands, add_key_state_commands,
                           add_signing_commands, add_pki_commands, add_interchange_commands,
                           add_audit_commands, add_service_commands, add_completions})
      add(parser);
    return parser.parse_and_run(argc, argv);
  });
}
