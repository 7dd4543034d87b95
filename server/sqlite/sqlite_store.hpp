// The store of one server, in its data folder. docs/server.md describes the files.
#pragma once

#include <unordered_set>

#include "host/base/database.hpp"
#include "server/sqlite/commit_mark.hpp"
#include "server/sqlite/disk_reserve.hpp"
#include "server/sqlite/fair_mutex.hpp"
#include "server/sqlite/job_board.hpp"
#include "server/sqlite/slices.hpp"

namespace hashgrove::server {

/// Only one process can have a folder's store open.
class SqliteStore final : public JobStore {
 public:
  static constexpr const char* file_name = "jobs.db";

  SqliteStore(const Path& folder, std::uint64_t spare_bytes);
  SqliteStore(const SqliteStore&) = delete;
  SqliteStore& operator=(const SqliteStore&) = delete;
  ~SqliteStore() override;

  /// Call it now and then; see CommitMark.
  void keep_mark_fresh();
  [[nodiscard]] DiskReserve& reserve() { return reserve_; }
  std::vector<Tombstone> all_tombstones();

  [[nodiscard]] bool is_shared() const override { return false; }
  [[nodiscard]] StoreCondition condition() const override { return {.doubt = doubt_}; }
  [[nodiscard]] Time now() const override { return current_time(); }
  [[nodiscard]] std::map<std::string, Usage> recent_usage() const override { return board_.all_usage(); }

  std::optional<Job> find(const std::string& job_id) override { return board_.find(job_id); }
  std::optional<Job> find_request(const std::string& tenant, const std::string& request_id) override {
    return board_.find_request(tenant, request_id);
  }
  std::optional<Job> await_change(const Job& seen, const std::function<bool()>& keep_waiting) override {
    return board_.await_change(seen, keep_waiting);
  }
  std::vector<Job> newest(const std::optional<std::string>& tenant, std::int64_t below,
                          std::size_t most) override {
    return board_.newest(tenant, below, most);
  }
  std::vector<Job> due_to_expire(Time time) override { return board_.due_to_expire(time); }
  Usage usage(const std::string& tenant) override { return board_.usage(tenant); }
  std::optional<Tombstone> tombstone_of_job(const std::string& job_id) override;
  std::optional<Tombstone> tombstone_of_request(const std::string& tenant,
                                                const std::string& request_id) override;
  JobRequest request_of(const Job& job) override;
  std::vector<std::string> records(const Job& job, std::uint64_t first, std::uint64_t end) override;

  bool has_room_for(const JobPlan& plan) override;
  /// It reserves room for all the job's keys.
  std::optional<Job> add(Job job, const JobRequest& request,
                         const std::function<void(const Usage&)>& admit) override;
  std::optional<Job> update(std::int64_t number, const JobChange& change) override;
  bool write_tombstone(const Job& job, Fate fate, Time time) override;
  std::vector<std::int64_t> unerased() override;
  /// It overwrites them, empties the journal, and shrinks the file.
  void erase(std::int64_t number, const std::function<void()>& between_steps) override;

  std::vector<Offer> offers(std::size_t most) override;
  void announce_offers_to(std::function<void()> hear) override;
  std::optional<Lease> lease(std::int64_t job, std::uint64_t keys, std::chrono::milliseconds term) override;
  std::set<std::uint64_t> renew(std::span<const Lease> leases, std::chrono::milliseconds term) override;
  void release(std::span<const Lease> leases) override;
  std::optional<Job> commit(const Lease& lease, std::span<const std::string> records, std::uint64_t leaves,
                            const JobChange& settle) override;
  std::map<std::string, double> work_had() override { return {}; }
  void warn_of_own_keys(const std::string& warning) override;

  /// Nothing else may use the store meanwhile. A database that is damaged is an InputError.
  void recover(const std::function<void()>& repairs) override;
  void write_off(const std::string& tenant, const std::string& request_id, Time time) override;

 private:
  /// The disk space that its unmade keys may take.
  static std::uint64_t promise_to(const Job& job);

  // The caller of these holds mutex_, or is alone.
  [[nodiscard]] std::optional<std::string> load();
  void resume();
  std::optional<Tombstone> find_request_tombstone(const std::string& tenant, const std::string& request_id);
  void insert_tombstone(const Tombstone& tombstone, bool is_erased);
  void write_state(const Job& job);
  Job publish(const Job& job);
  void promise(std::int64_t number, std::uint64_t bytes);
  void with_room(const std::function<void()>& write);
  void transact(const std::function<void()>& changes);

  FairMutex mutex_;
  Database database_;
  std::uint64_t commits_;
  CommitMark mark_;
  std::optional<Doubt> doubt_;
  bool is_damaged_ = false;
  bool is_being_repaired_ = false;
  // Hashes of the tombstones' tenants and request ids, so that later damage to the file cannot hide one.
  std::unordered_set<std::size_t> ended_requests_;
  DiskReserve reserve_;
  std::map<std::int64_t, std::uint64_t> promises_;  // bytes, by the number of the job
  std::uint64_t promised_ = 0;
  JobBoard board_;
  std::map<std::int64_t, Slices> slices_;  // by the number of the job
  std::uint64_t fences_ = 0;
  std::function<void()> announce_offers_;
};

}  // namespace hashgrove::server
