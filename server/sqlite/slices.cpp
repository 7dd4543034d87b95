#include "server/sqlite/slices.hpp"

#include <algorithm>

namespace hashgrove::server {

std::uint64_t Slices::free_keys() const {
  std::uint64_t keys = 0;
  for (const Slice& slice : slices_) {
    if (slice.until <= Clock::now()) keys += slice.range.end - slice.range.next;
  }
  return keys;
}

std::optional<Lease> Slices::lease(std::uint64_t keys, std::uint64_t fence, Clock::time_point until) {
  const auto free =
      std::ranges::find_if(slices_, [](const Slice& slice) { return slice.until <= Clock::now(); });
  if (free == slices_.end()) return std::nullopt;
  const Lease whole = free->range;
  const Lease front{whole.job, fence, whole.next, whole.next + std::min(keys, whole.end - whole.next)};
  *free = {front, until};
  if (front.end < whole.end) slices_.insert(free + 1, Slice{{whole.job, 0, front.end, whole.end}});
  return front;
}

std::vector<Slices::Slice>::iterator Slices::find(const Lease& lease) {
  return std::ranges::find(slices_, lease.fence, [](const Slice& slice) { return slice.range.fence; });
}

bool Slices::renew(const Lease& lease, Clock::time_point until) {
  const auto slice = find(lease);
  if (slice != slices_.end()) slice->until = until;
  return slice != slices_.end();
}

bool Slices::advance(const Lease& lease, std::uint64_t keys, std::uint64_t leaves) {
  const auto slice = find(lease);
  if (slice == slices_.end() || slice->range.next != lease.next || lease.next + keys > slice->range.end)
    return false;
  slice->leaves = leaves;
  slice->range.next += keys;
  if (slice->range.next == slice->range.end) slices_.erase(slice);
  return true;
}

void Slices::release(const Lease& lease) {
  if (const auto slice = find(lease); slice != slices_.end())
    *slice = {{lease.job, 0, slice->range.next, slice->range.end}};
}

void Slices::sum_up(Job& job) const {
  const unsigned height = job.plan.set->tree_height();
  job.made = slices_.empty() ? job.plan.count : slices_.front().range.next;
  job.leaves = job.plan.count << height;
  for (const Slice& slice : slices_)
    job.leaves -= ((slice.range.end - slice.range.next) << height) - slice.leaves;
}

}  // namespace hashgrove::server
