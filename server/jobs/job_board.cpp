#include "server/jobs/job_board.hpp"

#include <algorithm>

namespace hashgrove::server {

void JobBoard::post(Job job) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Slot>& slot = tenants_[job.tenant][job.id];
  if (!slot) slot = std::make_shared<Slot>();
  job.revision = ++revisions_;
  slot->job = std::move(job);
  slot->changed.notify_all();
}

void JobBoard::remove(const Job& job) {
  const std::scoped_lock lock(mutex_);
  if (const auto slot = tenants_[job.tenant].extract(job.id)) {
    slot.mapped()->job.revision = ++revisions_;
    slot.mapped()->changed.notify_all();
  }
}

void JobBoard::touch_all() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [tenant, slots] : tenants_) {
    for (const auto& [id, slot] : slots) {
      slot->job.revision = ++revisions_;
      slot->changed.notify_all();
    }
  }
}

const JobBoard::Slots& JobBoard::slots_of(const std::string& tenant) const {
  static const Slots none;
  const auto found = tenants_.find(tenant);
  return found == tenants_.end() ? none : found->second;
}

std::optional<Job> JobBoard::find(const std::string& tenant, const std::string& id) const {
  const std::scoped_lock lock(mutex_);
  const Slots& slots = slots_of(tenant);
  const auto found = slots.find(id);
  return found == slots.end() ? std::nullopt : std::optional(found->second->job);
}

std::optional<Job> JobBoard::wait(const std::string& tenant, const std::string& id, std::uint64_t seen,
                                  std::chrono::milliseconds patience) const {
  {
    std::unique_lock lock(mutex_);
    const Slots& slots = slots_of(tenant);
    if (const auto found = slots.find(id); found != slots.end()) {
      const std::shared_ptr<Slot> slot = found->second;
      slot->changed.wait_for(lock, patience, [&] { return slot->job.revision != seen; });
    }
  }
  return find(tenant, id);
}

std::vector<Job> JobBoard::newest(const std::string& tenant, std::size_t most,
                                  const std::function<bool(const Job&)>& wanted) const {
  const std::scoped_lock lock(mutex_);
  std::vector<const Job*> found;
  for (const auto& [id, slot] : slots_of(tenant)) {
    if (wanted(slot->job)) found.push_back(&slot->job);
  }
  std::ranges::sort(found, std::greater{}, &Job::number);
  std::vector<Job> jobs(std::min(most, found.size()));
  for (std::size_t i = 0; i < jobs.size(); ++i) jobs[i] = *found[i];
  return jobs;
}

std::vector<Job> JobBoard::all(const std::function<bool(const Job&)>& wanted) const {
  const std::scoped_lock lock(mutex_);
  std::vector<Job> jobs;
  for (const auto& [tenant, slots] : tenants_) {
    for (const auto& [id, slot] : slots) {
      if (wanted(slot->job)) jobs.push_back(slot->job);
    }
  }
  return jobs;
}

Usage JobBoard::usage(const std::string& tenant) const {
  const std::scoped_lock lock(mutex_);
  Usage usage;
  for (const auto& [id, slot] : slots_of(tenant)) {
    ++usage.jobs;
    usage.unfinished_jobs += slot->job.ended() ? 0 : 1;
    usage.pending_work += slot->job.pending_work();
    usage.stored_bytes += slot->job.stored_bytes();
  }
  return usage;
}

}  // namespace hashgrove::server
