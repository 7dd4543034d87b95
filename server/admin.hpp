// What an operator does to a server's database and its audit logs.
#pragma once

#include "hashgrove/common.hpp"

namespace hashgrove::server {

/// PostgreSQL if there is a URL, here or in the configuration. Otherwise the SQLite database in the folder,
/// whose server must be stopped.
struct DatabasePlace {
  std::optional<Path> data;
  std::optional<Path> config_file;  // by default config.toml in the folder, if there is one
  std::optional<std::string> url;
};

struct DatabaseStatus {
  std::string name;
  std::string problem;  // why it takes no jobs, if it does not
  std::uint64_t jobs = 0;
  std::uint64_t unfinished_jobs = 0;
  std::uint64_t stored_bytes = 0;
  std::vector<std::string> servers{};  // a line for each
};

DatabaseStatus database_status(const DatabasePlace& place);

struct RecoveryOptions {
  std::vector<Path> audit_logs;
  bool logs_are_missing = false;
  bool nothing_lost = false;
  bool even_if_trusted = false;
};

struct RecoveryReport {
  std::string database;
  std::uint64_t requests_in_logs = 0;
  std::uint64_t requests_written_off = 0;
  std::uint64_t jobs_ended = 0;
};

/// See recovery.hpp.
RecoveryReport recover_database(const DatabasePlace& place, const RecoveryOptions& options);

struct AuditVerdict : ChainVerdict {
  std::uint64_t unchained = 0;  // lines that were passed over
  bool has_strays = false;      // some problem is of that kind
};

/// Whether a line was changed, added or removed. The files may come in any order, and from several servers.
/// Each of `known_heads` must be a line's link, or the one just before the first line. With a server's `data`
/// folder, the logs must also reach the line that it wrote last. With either, each chain must be shown by
/// one. If the logs are `mixed`, other lines and any text before a line are passed over.
AuditVerdict verify_audit_logs(const std::vector<Path>& logs, const std::vector<std::string>& known_heads,
                               const std::optional<Path>& data, bool mixed);

struct ImportReport {
  std::uint64_t jobs = 0;
  std::uint64_t keys = 0;
  std::uint64_t tombstones = 0;
  Path old_file{};  // where the SQLite database now lies
};

/// Moves the folder's jobs into PostgreSQL. The folder then belongs to that database. If it is cut short, it
/// can be run again.
ImportReport import_database(const DatabasePlace& place);

}  // namespace hashgrove::server
