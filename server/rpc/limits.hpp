// The limits of calls, beside those of hashgrove/limits.hpp. docs/commands.md lists them.
#pragma once

#include "hashgrove/limits.hpp"

namespace hashgrove::limits {

inline constexpr std::size_t create_request_bytes = std::size_t{4} << 20;
inline constexpr std::size_t generate_request_bytes = std::size_t{256} << 10;
inline constexpr std::size_t small_request_bytes = std::size_t{64} << 10;  // of every other method
inline constexpr std::size_t request_id_bytes = 128;
inline constexpr std::size_t own_recipients_in_job = 4096;
inline constexpr std::size_t bearer_token_bytes = 7000;  // gRPC takes 8 KiB of metadata
/// Only a certificate with a huge issuer's name, which every envelope repeats, comes near it.
inline constexpr std::size_t envelope_bytes = std::size_t{128} << 10;

/// The largest quota there is. A job of the tallest keys could otherwise count past 2^64.
inline constexpr std::uint64_t job_work = 1'000'000'000'000'000'000;

inline constexpr std::uint64_t generate_keys = 100;
inline constexpr std::uint64_t generate_work = std::uint64_t{1} << 31;
inline constexpr std::uint64_t generate_bytes = std::uint64_t{1} << 20;

inline constexpr std::size_t fetch_message_bytes = std::size_t{128} << 10;
inline constexpr std::size_t page_items = 1000;
inline constexpr std::size_t reflection_streams = 32;

/// How long either side waits for the answer to a ping. gRPC takes that from this argument, for which it has
/// no macro, and not from its keepalive timeout.
inline constexpr int ping_timeout_ms = 20'000;
inline constexpr const char* ping_timeout_argument = "grpc.http2.ping_timeout_ms";

}  // namespace hashgrove::limits
