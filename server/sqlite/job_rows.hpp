// The rows that hold one job's request and keys.
//
// When SQLite moves rows between pages it leaves copies behind, which secure_delete does not find. So no page
// may hold bytes of two jobs, and freeing a job's pages then erases it. A large job has a table to itself.
// Each table slows every change of the schema, so small jobs share one. There each row starts with padding,
// which pushes its record out to overflow pages of its own.
#pragma once

#include "host/base/database.hpp"
#include "server/jobs/job.hpp"

namespace hashgrove::server {

inline std::string own_table_of(std::int64_t number) { return "keys_" + std::to_string(number); }

/// The database must outlive it. Changes are made within the caller's transaction.
class JobRows {
 public:
  JobRows(const Database& database, std::int64_t number);
  /// For a new job.
  static void create(const Database& database, const Job& job, const JobRequest& request);

  /// The most that `keys` records of such a job take in the file.
  static std::uint64_t disk_bytes(const JobPlan& plan, std::uint64_t keys);

  void insert(const Job& job, std::uint64_t first, std::span<const std::string> records) const;
  /// See JobStore.
  [[nodiscard]] JobRequest request(const Job& job) const;
  [[nodiscard]] std::vector<std::string> records(const Job& job, std::uint64_t first,
                                                 std::uint64_t end) const;

  [[nodiscard]] bool has_keys_from(std::uint64_t index) const;
  void remove_keys_from(std::uint64_t index) const;
  [[nodiscard]] bool exist() const;
  /// Removes rows of about that many bytes.
  void erase_some(std::uint64_t bytes) const;

 private:
  void insert_at(const Job& job, std::int64_t position, const std::string& record, Statement& insert) const;
  [[nodiscard]] Statement insertion() const;
  [[nodiscard]] std::string where(const std::string& condition) const;

  const Database& database_;
  bool has_own_table_;
  std::string table_;
  std::int64_t base_;  // is added to each position
};

}  // namespace hashgrove::server
