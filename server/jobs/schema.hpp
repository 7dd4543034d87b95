// The layout and settings of the server's database.
#pragma once

#include <cstdint>

#include "host/storage/database.hpp"

namespace hashgrove::server {

inline constexpr std::uint64_t page_bytes = 4096;

/// Locks the database for this process, and lays out a new one. One of a newer format, or of another
/// program, is an InputError and is left as it is.
Database open_job_database(const Path& path);

}  // namespace hashgrove::server
