#pragma once

#include <cstdint>
#include <string>

namespace hashgrove {

/// Such as "hashgrove 0.1.0".
std::string program_version();

/// The layouts that this version writes. It reads the earlier ones too, and each moves on by itself. A
/// database's is the number of its migrations.
inline constexpr std::uint32_t record_format = 1;  // a KeyRecord and the PrivateState in it
inline constexpr std::uint32_t batch_format = 1;
inline constexpr std::uint32_t history_format = 2;      // a batch's Completion and JobOrigin
inline constexpr std::uint32_t marker_format = 2;       // markers, marks and the records of hand-overs
inline constexpr std::uint32_t commit_mark_format = 3;  // a server's commits.mark and database.mark

}  // namespace hashgrove
