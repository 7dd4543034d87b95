#pragma once

#include <cstdint>
#include <string>

namespace hashgrove {

/// Such as "hashgrove 0.1.0".
std::string program_version();

/// The layouts that this version writes. It reads the earlier ones too, and each moves on by itself. A
/// database's is the number of its migrations.
/// A KeyRecord and a Batch are written in format 1 unless they need the next, so that earlier releases still
/// open them.
inline constexpr std::uint32_t first_format = 1;
inline constexpr std::uint32_t record_format = 2;  // with a quorum, or imported after it had signed
inline constexpr std::uint32_t batch_format = 2;   // with a quorum or a maker
inline constexpr std::uint32_t state_format = 1;   // a PrivateState
inline constexpr std::uint32_t receipt_format = 1;
inline constexpr std::uint32_t fragment_format = 1;
inline constexpr std::uint32_t statement_format = 1;  // also of proofs and vouchers
inline constexpr std::uint32_t report_format = 1;
inline constexpr std::uint32_t history_format = 2;      // a batch's Completion and JobOrigin
inline constexpr std::uint32_t marker_format = 2;       // markers, marks and the records of hand-overs
inline constexpr std::uint32_t commit_mark_format = 3;  // a server's commits.mark and database.mark

}  // namespace hashgrove
