#pragma once

#include <string>

namespace hashgrove {

/// This machine's. Empty if it has none.
std::string host_name();

}  // namespace hashgrove
