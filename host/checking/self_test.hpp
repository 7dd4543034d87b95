#pragma once

#include "kernels/backend.hpp"

namespace hashgrove {

/// Has each of the back end's variants build a small tree whose root is known, and throws a
/// MismatchError if one gets it wrong.
void self_test(Backend& backend, TreeKind kind);

}  // namespace hashgrove
