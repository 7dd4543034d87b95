// Every operation of the library, by its name.
#pragma once

#include "python/native/task.hpp"

namespace hashgrove::python {

/// Each takes its arguments, and returns what calls the library with them.
using Operations = std::map<std::string, Work (*)(Arguments&)>;

Work work_for(const std::string& operation, Arguments& arguments);

template <class Call>
Deferred result_of(const Call& call) {
  if constexpr (std::is_void_v<decltype(call())>) {
    call();
    return deferred(std::optional<bool>());
  } else {
    return deferred(call());
  }
}

/// It calls function(values...), and after them gives the events or the channel to a function that takes one.
template <class Function, class... Values>
Work calling(Function function, Values... values) {
  return [function, ... held = std::move(values)](Channel& channel) {
    return result_of([&] {
      if constexpr (std::invocable<Function, const Values&..., Channel&>) {
        return function(held..., channel);
      } else if constexpr (std::invocable<Function, const Values&..., Events>) {
        return function(held..., channel.events());
      } else {
        return function(held...);
      }
    });
  };
}

}  // namespace hashgrove::python
