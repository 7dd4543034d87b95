// The whole of hashgrove's C++ interface. A program written against it keeps compiling and working with every
// later release; structs may gain members at their ends.
#pragma once

#include "hashgrove/common.hpp"
#include "hashgrove/keygen.hpp"
#include "hashgrove/signing.hpp"
