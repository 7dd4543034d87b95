// The layout and settings of the server's database, and the checksums of its rows.
#pragma once

#include "host/base/database.hpp"

namespace hashgrove::server {

inline constexpr std::uint64_t page_bytes = 4096;

/// In the order in which their checksums cover them.
inline constexpr const char* job_columns =
    "number, id, tenant, request_id, params, check_level, count, named_ids, fingerprints, sealing_work, "
    "key_bytes, request_bytes, digest, state, made, error, warning, create_time, end_time, expire_time, "
    "has_key_checksums, shares, own_recipients_digest, cache_level";
inline constexpr const char* tombstone_columns = "number, id, tenant, request_id, expired, time, erased";

/// Locks the database in the data folder for this process, lays out a new one, and migrates one of an earlier
/// format. It is an InputError, and nothing is changed, if the folder has been used and its database is gone,
/// or if that is of a newer format, of another program, or of format 1 and damaged.
Database open_job_database(const Path& folder);

/// Whether a row, which was selected as its columns and then `checksum`, is as it was written.
bool has_its_checksum(const Statement& row);
/// Within the transaction that wrote the row.
void write_job_checksum(const Database& database, std::int64_t number);
void write_tombstone_checksum(const Database& database, std::int64_t number);

/// Why the tables of jobs and tombstones cannot be trusted to show every request id, if they cannot.
std::optional<std::string> find_lost_rows(const Database& database);

}  // namespace hashgrove::server
