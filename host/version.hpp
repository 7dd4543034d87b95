#pragma once

#include <cstdint>
#include <string>

namespace hashgrove {

/// Such as "hashgrove 0.1.0".
std::string program_version();

/// The layout of records, private state and batch folders that this version writes.
inline constexpr std::uint32_t stored_format = 1;

}  // namespace hashgrove
