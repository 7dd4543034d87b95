// What stands between a caller and the code below the interface, in both directions.
#pragma once

#include "hashgrove/common.hpp"
#include "host/base/stopping.hpp"
#include "host/schemes/params.hpp"

namespace hashgrove::api {

/// Call it while handling any exception. It gives a std::exception as an Error.
Error current_error();

/// Throws it as the kind that its code belongs to.
[[noreturn]] void throw_error(const Error& error);

[[noreturn]] void rethrow_as_public();

/// Returns work(), with only those exceptions that hashgrove/errors.hpp promises. Every operation goes
/// through it.
template <class Work>
auto guarded(const Work& work) {
  try {
    return work();
  } catch (...) {
    rethrow_as_public();
  }
}

struct FromCaller {
  std::exception_ptr error;
};

/// A caller's function, whose exceptions no handler below can take: guarded() hands them back as they are.
template <class Result, class... Arguments>
std::function<Result(Arguments...)> shielded(std::function<Result(Arguments...)> function) {
  if (!function) return function;
  return [inner = std::move(function)](Arguments... arguments) {
    try {
      return inner(arguments...);
    } catch (...) {
      // NOLINTNEXTLINE(bugprone-std-exception-baseclass): no handler for std::exception may take it
      throw FromCaller{std::current_exception()};
    }
  };
}

/// The same for all of a caller's events.
Events shielded(Events events, const Warn& warn = {});

/// For an operation that has nothing to finish first: each report of progress may then end it.
Events stoppable(Events events);

/// So that an unset variable does not pass for a choice.
Path nonempty(const Path& path, const char* what);

/// Wherever a set is shown or used.
inline void note_if_draft(const ParameterSet& set, const Events& events) {
  if (const std::string notice = set.draft_notice(); !notice.empty()) events.note(notice);
}

}  // namespace hashgrove::api
