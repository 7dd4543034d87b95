#include "host/keygen/pipeline.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "host/keygen/launch.hpp"

namespace hashgrove {
namespace {

/// One for each eight cores' worth of hashing, and at most eight.
unsigned finisher_count(const Backend& backend) {
  constexpr std::uint64_t launch_work_of_eight_cores = std::uint64_t{1} << 26;
  return static_cast<unsigned>(
      std::clamp<std::uint64_t>(backend.launch_work() / launch_work_of_eight_cores, 1, 8));
}

class Pipeline {
 public:
  Pipeline(const Engine& engine, const BuildOrder& order, const Observer& observer)
      : order_(order),
        observer_(observer),
        runner_(order.set, engine, order.cache_level.value_or(order.set.default_cache_level())),
        planner_(order.set, runner_.cutting(), order.count, order.seeds),
        launchers_(engine.backend().concurrency()),
        finishers_(finisher_count(engine.backend())) {}

  std::uint64_t run() {
    {
      std::vector<std::jthread> finishers;
      {
        std::vector<std::jthread> launchers;
        guarded([&] {
          for (unsigned i = 0; i < finishers_; ++i)
            finishers.emplace_back([this] { guarded([this] { finish_launches(); }); });
          for (unsigned i = 1; i < launchers_; ++i)
            launchers.emplace_back([this] { guarded([this] { start_launches(); }); });
          // The caller's thread launches too: it already has its OpenMP team.
          start_launches();
        });
      }
      announce([&] { all_launched_ = true; });
    }
    if (failure_) std::rethrow_exception(failure_);
    return delivered_;
  }

 private:
  void start_launches() {
    while (!(observer_.should_stop && observer_.should_stop())) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return failure_ || queue_.size() <= finishers_; });
      if (failure_) return;
      std::vector<Piece> pieces = planner_.next_launch();
      lock.unlock();
      if (pieces.empty()) return;

      ComputedLaunch launch = runner_.compute(std::move(pieces));
      announce([&] { queue_.push_back(std::move(launch)); });
    }
  }

  void finish_launches() {
    while (const std::optional<ComputedLaunch> launch = take_launch()) {
      const std::vector<BuiltKey> keys = runner_.finish(*launch);
      if (failed()) return;
      if (!keys.empty()) order_.deliver(keys);

      const std::scoped_lock lock(progress_mutex_);
      delivered_ += keys.size();
      leaves_ += launch->pieces.size() << runner_.cutting().piece_height;
      if (observer_.progress) observer_.progress(leaves_);
    }
  }

  std::optional<ComputedLaunch> take_launch() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return failure_ || all_launched_ || !queue_.empty(); });
    if (failure_ || queue_.empty()) return std::nullopt;
    ComputedLaunch launch = std::move(queue_.front());
    queue_.pop_front();
    changed_.notify_all();
    return launch;
  }

  bool failed() {
    const std::scoped_lock lock(mutex_);
    return failure_ != nullptr;
  }

  void announce(const std::function<void()>& change) {
    const std::scoped_lock lock(mutex_);
    change();
    changed_.notify_all();
  }

  void guarded(const std::function<void()>& stage) {
    const StackWiper wiper;
    try {
      stage();
    } catch (...) {
      announce([&] {
        if (!failure_) failure_ = std::current_exception();
      });
    }
  }

  const BuildOrder& order_;
  const Observer& observer_;
  LaunchRunner runner_;
  Planner planner_;
  unsigned launchers_;
  unsigned finishers_;

  std::mutex mutex_;  // guards planner_ and the three below
  std::deque<ComputedLaunch> queue_;
  bool all_launched_ = false;
  std::exception_ptr failure_;
  std::condition_variable changed_;

  std::mutex progress_mutex_;  // guards the two below
  std::uint64_t delivered_ = 0;
  std::uint64_t leaves_ = 0;
};

}  // namespace

std::uint64_t build_keys(const Engine& engine, const BuildOrder& order, const Observer& observer) {
  if (order.cache_level.value_or(0) > order.set.tree_height())
    throw std::invalid_argument("the cache lies above the root");
  return Pipeline(engine, order, observer).run();
}

}  // namespace hashgrove
