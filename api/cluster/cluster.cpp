#include "hashgrove/cluster.hpp"

#include <cstdlib>

#include "api/cluster/coordinator.hpp"
#include "api/cluster/worker.hpp"
#include "api/guard.hpp"
#include "hashgrove/limits.hpp"
#include "host/base/machine.hpp"

namespace hashgrove::api {
namespace {

// Rank 0 looks for questions this often, and a rank that has none still reports this often.
constexpr std::chrono::milliseconds poll_interval(2);
constexpr std::chrono::milliseconds report_interval(250);

BackendOptions hardware_of_rank(const Cluster& cluster, unsigned threads) {
  const bool told = threads > 0 || secure_getenv("OMP_NUM_THREADS") != nullptr;
  return {.threads = told ? threads : std::min(cluster.own_cpus, limits::threads),
          .rank_on_node = cluster.rank_on_node,
          .ranks_on_node = cluster.ranks_on_node};
}

void follow(Cluster& cluster, Worker& worker) {
  for (Reply reply; !reply.has_ended; worker.accept(reply)) {
    cluster.send(0, encode(worker.next_report(report_interval)));
    reply = decode<Reply>(cluster.receive());
  }
}

void lead(Cluster& cluster, Worker& worker, Coordinator& coordinator) {
  bool has_ended = false;
  bool own_reply_is_due = false;
  const auto answer = [&](unsigned sender, const RankReport& report) {
    for (const auto& [rank, reply] : coordinator.take(sender, report)) {
      has_ended = has_ended || reply.has_ended;
      if (rank != 0) {
        cluster.send(rank, encode(reply));
        continue;
      }
      worker.accept(reply);
      own_reply_is_due = false;
    }
  };
  while (!has_ended) {
    const auto received = cluster.try_to_receive();
    if (received) answer(received->first, decode<RankReport>(received->second));
    const auto patience = received ? std::chrono::milliseconds(0) : poll_interval;
    if (has_ended || std::exchange(own_reply_is_due, true)) {
      std::this_thread::sleep_for(patience);
    } else {
      answer(0, worker.next_report(patience));
    }
  }
}

/// Every rank makes keys. Only rank 0 has a coordinator, and a setup to give.
void work_together(Cluster& cluster, const Bytes& encoded_setup, Coordinator* coordinator,
                   const Events& events) {
  try {
    auto setup = decode<Setup>(cluster.broadcast(encoded_setup));
    if (setup.has_ended) return;
    BackendOptions hardware = hardware_of_rank(cluster, setup.threads);
    Worker worker(std::move(setup), std::move(hardware), cluster.size,
                  [&] { return events.should_stop && events.should_stop(); });
    coordinator != nullptr ? lead(cluster, worker, *coordinator) : follow(cluster, worker);
  } catch (...) {
    cluster.abort(current_error());
    throw;
  }
}

BatchResult lead_ranks(Cluster& cluster, const Path& folder, const BatchOptions& options,
                       const Events& events) {
  std::optional<Coordinator> coordinator;
  Setup setup;
  setup.has_ended = true;
  BatchResult unbegun;
  try {
    require_backend_name(options.hardware.backend);
    if (std::optional<WantedKeys> wanted = read_wanted_keys(folder, options, events, true)) {
      unbegun.missing = wanted->key_list.ids.size();
      setup = coordinator.emplace(folder, std::move(*wanted), options, cluster.size, events).setup();
    }
  } catch (const StoppedEarly&) {
    events.note("Interrupted before any key was made.");
  } catch (...) {
    cluster.broadcast(encode(setup));
    throw;
  }
  work_together(cluster, encode(setup), coordinator ? &*coordinator : nullptr, events);
  return coordinator ? coordinator->finish() : unbegun;
}

}  // namespace

std::optional<CpuQuota> cpu_quota() {
  const CgroupLimits limits = CgroupLimits::read();
  return limits.cpus ? std::optional(CpuQuota{*limits.cpus, hash_value(limits.cpu_group)}) : std::nullopt;
}

BatchResult lead_batch(Cluster& cluster, const Path& folder, const BatchOptions& options,
                       const Events& events) {
  return guarded([&] { return lead_ranks(cluster, folder, options, events_for(options, events)); });
}

void follow_batch(Cluster& cluster, const Events& events) {
  guarded([&] { work_together(cluster, {}, nullptr, shielded(events)); });
}

BatchPlan plan_batch(const Cluster& cluster, const Path& folder, const BatchOptions& options,
                     const Events& events) {
  return guarded([&] {
    return plan_keys(folder, options, events_for(options, events),
                     hardware_of_rank(cluster, options.hardware.threads), cluster.size, true);
  });
}

}  // namespace hashgrove::api
