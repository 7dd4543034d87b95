#include "server/sqlite/job_board.hpp"

#include <ranges>

namespace hashgrove::server {

Job JobBoard::post(Job job) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Slot>& slot = jobs_[job.number];
  if (slot) {
    discount(slot->job);
  } else {
    OfTenant& tenant = tenants_[job.tenant];
    tenant.jobs[job.number] = slot = std::make_shared<Slot>();
    if (!job.request_id.empty()) tenant.requests[job.request_id] = job.number;
    ids_[job.id] = job.number;
  }
  job.revision = ++revisions_;
  count(job);
  slot->job = job;
  slot->changed.notify_all();
  return job;
}

void JobBoard::remove(std::int64_t number) {
  const std::scoped_lock lock(mutex_);
  const auto slot = jobs_.extract(number);
  if (!slot) return;
  Job& job = slot.mapped()->job;
  discount(job);
  tenants_[job.tenant].jobs.erase(number);
  tenants_[job.tenant].requests.erase(job.request_id);
  ids_.erase(job.id);
  job.revision = ++revisions_;
  slot.mapped()->changed.notify_all();
}

void JobBoard::count(const Job& job) {
  OfTenant& tenant = tenants_[job.tenant];
  if (job.ended()) {
    expiries_.emplace(job.expire_time, job.number);
  } else {
    tenant.unfinished.insert(job.number);
    tenant.unfinished_by_work.emplace(job.plan.work(), job.number);
  }
  Usage& usage = tenant.usage;
  usage = {usage.jobs + 1, tenant.unfinished.size(), usage.pending_work + job.pending_work(),
           usage.stored_bytes + job.stored_bytes()};
}

void JobBoard::discount(const Job& job) {
  OfTenant& tenant = tenants_[job.tenant];
  expiries_.erase({job.expire_time, job.number});
  tenant.unfinished.erase(job.number);
  tenant.unfinished_by_work.erase({job.plan.work(), job.number});
  Usage& usage = tenant.usage;
  usage = {usage.jobs - 1, tenant.unfinished.size(), usage.pending_work - job.pending_work(),
           usage.stored_bytes - job.stored_bytes()};
}

std::optional<Job> JobBoard::find(std::int64_t number) const {
  const std::scoped_lock lock(mutex_);
  return jobs_.contains(number) ? std::optional(jobs_.at(number)->job) : std::nullopt;
}

std::optional<Job> JobBoard::find(const std::string& id) const {
  const std::scoped_lock lock(mutex_);
  return ids_.contains(id) ? std::optional(jobs_.at(ids_.at(id))->job) : std::nullopt;
}

std::optional<Job> JobBoard::find_request(const std::string& tenant, const std::string& request_id) const {
  const std::scoped_lock lock(mutex_);
  if (!tenants_.contains(tenant) || !tenants_.at(tenant).requests.contains(request_id)) return std::nullopt;
  return jobs_.at(tenants_.at(tenant).requests.at(request_id))->job;
}

std::optional<Job> JobBoard::await_change(const Job& seen, const std::function<bool()>& keep_waiting) const {
  const auto has_changed = [&] {
    std::unique_lock lock(mutex_);
    if (!jobs_.contains(seen.number)) return true;
    const std::shared_ptr<Slot> slot = jobs_.at(seen.number);
    return slot->changed.wait_for(lock, std::chrono::milliseconds(200),
                                  [&] { return slot->job.revision != seen.revision; });
  };
  while (!has_changed() && keep_waiting()) {
  }
  return find(seen.number);
}

std::vector<Job> JobBoard::newest(const std::optional<std::string>& tenant, std::int64_t below,
                                  std::size_t most) const {
  const std::scoped_lock lock(mutex_);
  std::vector<Job> jobs;
  if (tenant && !tenants_.contains(*tenant)) return jobs;
  const Slots& slots = tenant ? tenants_.at(*tenant).jobs : jobs_;
  for (auto next = slots.lower_bound(below); next != slots.begin() && jobs.size() < most;)
    jobs.push_back((--next)->second->job);
  return jobs;
}

std::vector<Job> JobBoard::due_to_expire(Time time) const {
  const std::scoped_lock lock(mutex_);
  std::vector<Job> jobs;
  for (auto next = expiries_.begin(); next != expiries_.end() && next->first <= time; ++next)
    jobs.push_back(jobs_.at(next->second)->job);
  return jobs;
}

std::vector<Offer> JobBoard::offers(std::size_t most,
                                    const std::function<std::uint64_t(std::int64_t)>& free_keys) const {
  const std::scoped_lock lock(mutex_);
  std::map<std::int64_t, std::uint64_t> chosen;
  const auto choose_from = [&](const auto& numbers) {
    std::size_t found = 0;
    for (auto next = numbers.begin(); next != numbers.end() && found < most; ++next) {
      const std::uint64_t keys = free_keys(*next);
      if (keys == 0) continue;
      chosen[*next] = keys;
      ++found;
    }
  };
  for (const auto& [name, tenant] : tenants_) {
    choose_from(tenant.unfinished);
    choose_from(std::views::values(tenant.unfinished_by_work));
  }
  std::vector<Offer> offers;
  offers.reserve(chosen.size());
  for (const auto& [number, keys] : chosen) offers.push_back({jobs_.at(number)->job, keys});
  return offers;
}

Usage JobBoard::usage(const std::string& tenant) const {
  const std::scoped_lock lock(mutex_);
  return tenants_.contains(tenant) ? tenants_.at(tenant).usage : Usage{};
}

std::map<std::string, Usage> JobBoard::all_usage() const {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, Usage> all;
  for (const auto& [name, tenant] : tenants_) all[name] = tenant.usage;
  return all;
}

}  // namespace hashgrove::server
