#include <exception>
#include <new>

#include "cli/arguments.hpp"
#include "cli/console.hpp"
#include "cli/process.hpp"
#include "host/util/openssl.hpp"
#include "kernels/errors.hpp"
#include "server/client/call_error.hpp"

namespace hashgrove::cli {
namespace {

/// People type a token where its file belongs, and errors quote arguments.
std::string without_tokens(std::string message) {
  constexpr std::string_view prefix = "hgt_";
  constexpr std::size_t least_digits = 32;
  for (std::size_t at = 0; (at = message.find(prefix, at)) != std::string::npos;) {
    at += prefix.size();
    const std::size_t digits =
        std::min(message.find_first_not_of("0123456789abcdef", at), message.size()) - at;
    if (digits >= least_digits)
      message.replace(at, digits, "... (a token; put it in a file, for --token-file)");
  }
  return message;
}

/// The one place where errors become exit statuses.
Exit run_reporting_errors(int argc, const char* const* argv) {
  Console console;
  const auto fail = [&](Exit status, const char* message) {
    console.say("hashgrove: " + without_tokens(message));
    return status;
  };
  try {
    const Exit status = parse_and_run(argc, argv, console);
    console.flush();
    return status;
  } catch (const MismatchError& error) {
    return fail(Exit::answer_is_no, error.what());
  } catch (const InputError& error) {
    return fail(Exit::bad_input, error.what());
  } catch (const server::CallError& error) {
    return fail(error.kind == server::CallError::Kind::refused ? Exit::bad_input : Exit::machine_failed,
                error.what());
  } catch (const std::bad_alloc&) {
    return fail(Exit::machine_failed, "out of memory");
  } catch (const std::exception& error) {
    return fail(Exit::machine_failed, error.what());
  }
}

}  // namespace
}  // namespace hashgrove::cli

int main(int argc, char** argv) {
  hashgrove::cli::prepare_process();
  hashgrove::set_up_openssl();
  return static_cast<int>(hashgrove::cli::run_reporting_errors(argc, argv));
}
