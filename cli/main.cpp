#include <exception>

#include "cli/arguments.hpp"
#include "cli/console.hpp"
#include "cli/failure.hpp"
#include "cli/process.hpp"
#include "host/util/openssl.hpp"

int main(int argc, char** argv) {
  using namespace hashgrove::cli;
  prepare_process();
  hashgrove::set_up_openssl();
  Console console;
  try {
    const Exit status = parse_and_run(argc, argv, console);
    console.flush();
    return static_cast<int>(status);
  } catch (const std::exception&) {
    const Failure failure = current_failure();
    console.say("hashgrove: " + failure.message);
    return static_cast<int>(failure.status);
  }
}
