// Where the library's own types become the public ones, which can then stay as they are while those change.
#pragma once

#include <exception>
#include <functional>
#include <optional>

#include "hashgrove/common.hpp"
#include "host/passphrase/passphrase.hpp"
#include "host/storage/files.hpp"

namespace hashgrove::api {

struct Boundary {
  /// Carries what a caller's function threw past the library's handlers.
  struct FromCaller {
    std::exception_ptr error;
  };

  static const hashgrove::Passphrase& inner(const Passphrase& passphrase) {
    return *static_cast<const hashgrove::Passphrase*>(passphrase.held_.get());
  }
  [[noreturn]] static void rethrow_as_public();
};

/// Returns work(), with public exceptions in place of the library's.
template <class Work>
auto guarded(const Work& work) {
  try {
    return work();
  } catch (...) {
    Boundary::rethrow_as_public();
  }
}

/// A caller's function, whose exceptions guarded() hands back as they are.
template <class Result, class... Arguments>
std::function<Result(Arguments...)> shielded(const std::function<Result(Arguments...)>& function) {
  if (!function) return {};
  return [function](Arguments... arguments) {
    try {
      return function(arguments...);
    } catch (...) {
      // NOLINTNEXTLINE(bugprone-std-exception-baseclass): no handler for std::exception may take it
      throw Boundary::FromCaller{std::current_exception()};
    }
  };
}

/// Returns attempt(), and names `path` if the passphrase is wrong.
template <class Attempt>
auto trying_passphrase_of(const Path& path, const Attempt& attempt) {
  try {
    return attempt();
  } catch (const hashgrove::WrongPassphrase&) {
    throw hashgrove::WrongPassphrase("wrong passphrase for " + shown(path));
  }
}

/// So that an unset variable does not pass for a choice.
Path nonempty(const Path& path, const char* what);

}  // namespace hashgrove::api
