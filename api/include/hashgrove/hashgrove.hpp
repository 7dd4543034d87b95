// The whole of hashgrove's C++ interface. A program written against it works with every later release, once
// it is compiled again. Structs may gain members at their ends, enums values, and functions overloads; so use
// no structured bindings on these structs, and take no function's address.
#pragma once

#include "hashgrove/common.hpp"
#include "hashgrove/keygen.hpp"
#include "hashgrove/signing.hpp"
