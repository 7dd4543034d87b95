#include "server/jobs/fair_queue.hpp"

#include <algorithm>
#include <deque>
#include <limits>
#include <ranges>
#include <stdexcept>
#include <utility>

namespace hashgrove::server {

void FairQueue::add(OrderId id, const QueuedOrder& order) {
  const auto [queued, is_new] = tenants_[order.tenant].orders.emplace(id, order);
  if (!is_new) queued->second.pieces += order.pieces;
}

void FairQueue::remove(OrderId id, const std::string& tenant) { tenants_[tenant].orders.erase(id); }

bool FairQueue::empty() const {
  return std::ranges::all_of(tenants_, [](const auto& named) { return named.second.orders.empty(); });
}

std::uint64_t FairQueue::pieces_of(OrderId id, const std::string& tenant) const {
  const auto found = tenants_.find(tenant);
  return found != tenants_.end() && found->second.orders.contains(id) ? found->second.orders.at(id).pieces
                                                                      : 0;
}

void FairQueue::charge_for_work_elsewhere(const std::map<std::string, double>& work) {
  const double most = 0.875 * static_cast<double>(std::exchange(work_since_charging_, 0));
  const auto work_of = [&](const std::string& name) { return work.contains(name) ? work.at(name) : 0; };
  double least = std::numeric_limits<double>::max();
  for (const auto& [name, tenant] : tenants_) {
    if (!tenant.orders.empty()) least = std::min(least, work_of(name));
  }
  for (auto& [name, tenant] : tenants_) {
    if (!tenant.orders.empty())
      tenant.lead += static_cast<std::uint64_t>(std::min(work_of(name) - least, most));
  }
}

std::vector<OrderId> FairQueue::in_turn(const Tenant& tenant) {
  const auto oldest_first = std::views::keys(tenant.orders);
  std::vector<OrderId> ids(oldest_first.begin(), oldest_first.end());
  if (tenant.smallest_first) {
    std::ranges::stable_sort(ids, {}, [&](OrderId id) {
      const QueuedOrder& order = tenant.orders.at(id);
      return order.pieces * order.piece_work + order.job_work;
    });
  }
  return ids;
}

LaunchPlan FairQueue::next_launch() {
  Tenant* first = nullptr;
  for (auto& [name, tenant] : tenants_) {
    if (!tenant.orders.empty() && (first == nullptr || tenant.lead < first->lead)) first = &tenant;
  }
  if (first == nullptr) throw std::logic_error("there is nothing to launch");
  const std::uint64_t start = first->lead;
  for (auto& [name, tenant] : tenants_) tenant.lead -= std::min(tenant.lead, start);

  const QueuedOrder opening = first->orders.at(in_turn(*first).front());
  struct Sharer {
    Tenant* tenant;
    std::deque<OrderId> orders{};
  };
  std::deque<Sharer> sharers;
  for (auto& [name, tenant] : tenants_) {
    // Without this bound, a tenant could ride on another's small launches while a third lane starves.
    if (tenant.lead > opening.pieces_per_launch * opening.piece_work) continue;
    Sharer sharer{&tenant};
    for (const OrderId id : in_turn(tenant)) {
      if (tenant.orders.at(id).lane == opening.lane) sharer.orders.push_back(id);
    }
    if (!sharer.orders.empty()) sharers.insert(&tenant == first ? sharers.begin() : sharers.end(), sharer);
  }
  first->smallest_first = !first->smallest_first;

  LaunchPlan plan{opening.lane, {}};
  std::uint64_t sealing = 0;
  for (std::uint32_t taken = 0;
       taken < opening.pieces_per_launch && !sharers.empty() && sealing < most_sealing_per_launch; ++taken) {
    const auto sharer =
        std::ranges::min_element(sharers, {}, [](const Sharer& of) { return of.tenant->lead; });
    const OrderId id = sharer->orders.front();
    QueuedOrder& order = sharer->tenant->orders.at(id);
    ++plan.pieces[id];
    sharer->tenant->lead += order.piece_work;
    work_since_charging_ += order.piece_work;
    sealing += order.piece_sealing;
    if (--order.pieces > 0) continue;
    sharer->tenant->orders.erase(id);
    sharer->orders.pop_front();
    if (sharer->orders.empty()) sharers.erase(sharer);
  }
  return plan;
}

}  // namespace hashgrove::server
