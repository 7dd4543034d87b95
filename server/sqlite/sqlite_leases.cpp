// What the worker does with the store.
#include "server/sqlite/job_rows.hpp"
#include "server/sqlite/sqlite_store.hpp"

namespace hashgrove::server {

std::vector<Offer> SqliteStore::offers(std::size_t most) {
  const std::scoped_lock lock(mutex_);
  return board_.offers(
      most, [&](std::int64_t job) { return slices_.contains(job) ? slices_.at(job).free_keys() : 0; });
}

void SqliteStore::announce_offers_to(std::function<void()> hear) {
  const std::scoped_lock lock(mutex_);
  announce_offers_ = std::move(hear);
}

std::optional<Lease> SqliteStore::lease(std::int64_t job, std::uint64_t keys,
                                        std::chrono::milliseconds term) {
  const std::scoped_lock lock(mutex_);
  if (!slices_.contains(job)) return std::nullopt;
  return slices_.at(job).lease(keys, ++fences_, Slices::Clock::now() + term);
}

std::set<std::uint64_t> SqliteStore::renew(std::span<const Lease> leases, std::chrono::milliseconds term) {
  const std::scoped_lock lock(mutex_);
  std::set<std::uint64_t> held;
  for (const Lease& lease : leases) {
    if (slices_.contains(lease.job) && slices_.at(lease.job).renew(lease, Slices::Clock::now() + term))
      held.insert(lease.fence);
  }
  return held;
}

void SqliteStore::release(std::span<const Lease> leases) {
  const std::scoped_lock lock(mutex_);
  for (const Lease& lease : leases) {
    if (slices_.contains(lease.job)) slices_.at(lease.job).release(lease);
  }
}

std::optional<Job> SqliteStore::commit(const Lease& lease, std::span<const std::string> records,
                                       std::uint64_t leaves, const JobChange& settle) {
  const std::scoped_lock lock(mutex_);
  std::optional<Job> job = board_.find(lease.job);
  if (!job || !slices_.contains(lease.job)) return std::nullopt;
  Slices slices = slices_.at(lease.job);
  if (!slices.advance(lease, records.size(), leaves)) return std::nullopt;
  slices.sum_up(*job);
  settle(*job);
  if (!records.empty()) {
    promise(job->number, promise_to(*job));
    transact([&] {
      JobRows(database_, job->number).insert(*job, lease.next, records);
      write_state(*job);
    });
  }
  slices_.at(lease.job) = std::move(slices);
  return publish(*job);
}

void SqliteStore::warn_of_own_keys(const std::string& warning) {
  const std::scoped_lock lock(mutex_);
  std::vector<Job> warned;
  for_each_job(*this, [&](Job job) {
    if (job.made == 0 || job.plan.check == CheckLevel::cross) return;
    job.warning = warning;
    // At once, in case the disk has failed too.
    warned.push_back(board_.post(std::move(job)));
  });
  if (warned.empty()) return;
  transact([&] {
    for (const Job& job : warned) write_state(job);
  });
}

}  // namespace hashgrove::server
