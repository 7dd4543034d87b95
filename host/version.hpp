#pragma once

#include <cstdint>
#include <string>

namespace hashgrove {

/// Such as "hashgrove 0.1.0".
std::string program_version();

/// The layouts that this version reads and writes. Each moves on by itself.
inline constexpr std::uint32_t record_format = 1;  // a KeyRecord and the PrivateState in it
inline constexpr std::uint32_t batch_format = 1;
inline constexpr std::uint32_t ledger_format = 1;
inline constexpr std::uint32_t database_format = 1;  // a server's jobs.db

}  // namespace hashgrove
