// Ending an operation whose caller no longer wants it.
#pragma once

#include <functional>

#include "hashgrove/errors.hpp"

namespace hashgrove {

/// Call it between the steps of long work, and last before anything that cannot be undone.
inline void end_if_stopped(const std::function<bool()>& should_stop) {
  if (should_stop && should_stop())
    throw MachineError("it was stopped before the work was done", Code::stopped);
}

}  // namespace hashgrove
