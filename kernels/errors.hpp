// Every failure that users should hear of is one of these. A message names the input, the cause and,
// where there is one, the remedy. It never holds a secret.
#pragma once

#include <stdexcept>

namespace hashgrove {

/// The request, or a file that it names, cannot be used.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A disk, a device or a library failed.
struct MachineError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Two computations that must agree did not.
struct MismatchError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace hashgrove
