// Every stored job's present state, in memory, so that asking about one never waits for the disk.
#pragma once

#include <condition_variable>
#include <mutex>
#include <unordered_map>

#include "server/jobs/job_store.hpp"

namespace hashgrove::server {

/// Thread-safe. No call walks through all jobs. JobStore describes the calls of the same names.
class JobBoard {
 public:
  /// Adds or replaces it, wakes those who wait for it, and returns it with its revision.
  Job post(Job job);
  void remove(std::int64_t number);

  [[nodiscard]] std::optional<Job> find(std::int64_t number) const;
  [[nodiscard]] std::optional<Job> find(const std::string& id) const;
  [[nodiscard]] std::optional<Job> find_request(const std::string& tenant,
                                                const std::string& request_id) const;
  [[nodiscard]] std::optional<Job> await_change(const Job& seen,
                                                const std::function<bool()>& keep_waiting) const;
  [[nodiscard]] std::vector<Job> newest(const std::optional<std::string>& tenant, std::int64_t below,
                                        std::size_t most) const;
  [[nodiscard]] std::vector<Job> due_to_expire(Time time) const;
  [[nodiscard]] std::vector<Offer> offers(std::size_t most,
                                          const std::function<std::uint64_t(std::int64_t)>& free_keys) const;
  [[nodiscard]] Usage usage(const std::string& tenant) const;
  [[nodiscard]] std::map<std::string, Usage> all_usage() const;

 private:
  struct Slot {
    Job job;
    std::condition_variable changed;
  };
  using Slots = std::map<std::int64_t, std::shared_ptr<Slot>>;  // by the job's number

  struct OfTenant {
    Slots jobs;
    Usage usage;
    std::unordered_map<std::string, std::int64_t> requests;
    std::set<std::int64_t> unfinished;
    std::set<std::pair<std::uint64_t, std::int64_t>> unfinished_by_work;
  };

  void count(const Job& job);
  void discount(const Job& job);

  mutable std::mutex mutex_;
  Slots jobs_;
  std::unordered_map<std::string, std::int64_t> ids_;
  std::map<std::string, OfTenant> tenants_;
  std::set<std::pair<Time, std::int64_t>> expiries_;
  std::uint64_t revisions_ = 0;
};

}  // namespace hashgrove::server
