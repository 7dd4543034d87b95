#include "cli/failure.hpp"

#include <algorithm>
#include <new>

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

}  // namespace

Failure current_failure() {
  const auto failure = [](Exit status, const char* message) {
    return Failure{status, without_tokens(message)};
  };
  try {
    throw;
  } catch (const MismatchError& error) {
    return failure(Exit::answer_is_no, error.what());
  } catch (const InputError& error) {
    return failure(Exit::bad_input, error.what());
  } catch (const server::CallError& error) {
    return failure(error.kind == server::CallError::Kind::refused ? Exit::bad_input : Exit::machine_failed,
                   error.what());
  } catch (const std::bad_alloc&) {
    return failure(Exit::machine_failed, "out of memory");
  } catch (const std::exception& error) {
    return failure(Exit::machine_failed, error.what());
  }
}

}  // namespace hashgrove::cli
