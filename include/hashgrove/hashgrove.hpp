// All of hashgrove's C++ interface but service.hpp. A program written against it works with every later
// release, once it is compiled again. Structs may gain members at their ends, enums values, and functions
// overloads; so use no structured bindings on these structs, and take no function's address.
#pragma once

#include "hashgrove/audit.hpp"
#include "hashgrove/cluster.hpp"
#include "hashgrove/custody.hpp"
#include "hashgrove/interchange.hpp"
#include "hashgrove/keygen.hpp"
#include "hashgrove/limits.hpp"
#include "hashgrove/pki.hpp"
#include "hashgrove/signing.hpp"
