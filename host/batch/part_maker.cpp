#include "host/batch/part_maker.hpp"

#include <chrono>
#include <condition_variable>
#include <deque>

#include "host/keys/generate.hpp"

namespace hashgrove {
namespace {

/// Lets only so many threads in at a time. Unlike a counting_semaphore, it works with scoped_lock.
class Gate {
 public:
  explicit Gate(std::ptrdiff_t places) : free_(places) {}

  void lock() {
    std::unique_lock lock(mutex_);
    freed_.wait(lock, [&] { return free_ > 0; });
    --free_;
  }

  void unlock() {
    const std::scoped_lock lock(mutex_);
    ++free_;
    freed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  std::ptrdiff_t free_;
};

class PartMaker {
 public:
  PartMaker(const Folder& folder, const BatchRequest& request, unsigned set_number,
            const MakingObserver& observer)
      : folder_(folder),
        request_(request),
        parts_(request.description.parts),
        set_number_(set_number),
        set_(request.description.sets.at(set_number)),
        observer_(observer),
        owners_(request),
        store_(BatchStore::open(folder, request.description, request.sign)) {}

  void run(const Engine& engine, const Dealer& deal, std::uint64_t at_most, unsigned worker_count) {
    std::uint64_t leaves_told = 0;
    generate_keys(
        engine,
        {.set = set_,
         .count = at_most,
         .cache_level = request_.cache_levels.at(set_number_),
         .id_of = [&](std::uint64_t number) { return request_.description.ids.at(index_of(number)); },
         .owners_of = [&](std::uint64_t number) { return owners_.of_key(index_of(number)); },
         .store = std::bind_front(&PartMaker::store, this),
         .supply = [&](std::uint64_t wanted) { return take_on(deal, wanted); },
         .out_of_time = std::bind_front(&PartMaker::out_of_time, this),
         .worker_count = worker_count},
        {.progress = [&](std::uint64_t leaves) { tell(leaves - std::exchange(leaves_told, leaves), {}); },
         .should_stop = observer_.should_stop});
  }

 private:
  using Clock = std::chrono::steady_clock;

  KeyListener listener() {
    if (!observer_.published) return {};
    return [this](const v1::KeyRecord& record) {
      const std::scoped_lock lock(observer_mutex_);
      observer_.published(record);
    };
  }

  void tell(std::uint64_t more_leaves, const Stored& stored) {
    const std::scoped_lock lock(observer_mutex_);
    if (observer_.progress && more_leaves > 0) observer_.progress(set_number_, more_leaves);
    if (observer_.stored && stored.made + stored.earlier > 0) observer_.stored(stored);
  }

  std::uint64_t take_on(const Dealer& deal, std::uint64_t wanted) {
    std::uint64_t taken = 0;
    while (taken == 0) {
      const std::vector<std::uint32_t> dealt = deal(set_number_, wanted);
      if (dealt.empty()) break;
      for (const std::uint32_t part : dealt) {
        const Parts::Range places = parts_.places(part);
        if (parts_.packed() && folder_.has(receipt_file_name(part))) {
          tell(std::uint64_t{places.size()} << set_.tree_height(), {.earlier = places.size()});
          continue;
        }
        const std::scoped_lock lock(indices_mutex_);
        for (std::uint32_t place = places.first; place < places.end; ++place)
          indices_.push_back(parts_.index_at(place));
        taken += places.size();
      }
    }
    return taken;
  }

  std::uint32_t index_of(std::uint64_t number) {
    const std::scoped_lock lock(indices_mutex_);
    return indices_.at(number);
  }

  // A GPU can be minutes ahead of a slow disk, and a scheduler does not wait that long after its signal.
  bool out_of_time() {
    if (!observer_.should_stop || !observer_.should_stop()) return false;
    Clock::time_point unset;
    deadline_.compare_exchange_strong(unset, Clock::now() + std::chrono::seconds(2));
    return Clock::now() > deadline_.load();
  }

  void store(std::span<const v1::KeyRecord> records) {
    for (std::size_t first = 0; first < records.size() && !out_of_time(); first += group_size()) {
      const auto group = records.subspan(first, std::min(group_size(), records.size() - first));
      tell(0, parts_.packed() ? store_->add(group, listener()) : store_in_turn(group));
    }
  }

  /// Either way, about as many as take a few syncs.
  [[nodiscard]] std::size_t group_size() const {
    if (!parts_.packed()) return keys_per_sync;
    return std::size_t{8} * request_.description.batch.part_sizes(static_cast<int>(set_number_));
  }

  Stored store_in_turn(std::span<const v1::KeyRecord> records) {
    const std::scoped_lock turn(storing_);
    return out_of_time() ? Stored{} : store_->add(records, listener());
  }

  const Folder& folder_;
  const BatchRequest& request_;
  const Parts& parts_;
  unsigned set_number_;
  const ParameterSet& set_;
  const MakingObserver& observer_;
  std::mutex observer_mutex_;
  OwnerCache owners_;
  std::unique_ptr<BatchStore> store_;
  Gate storing_{most_storing_threads};
  std::atomic<Clock::time_point> deadline_{};

  std::mutex indices_mutex_;
  std::deque<std::uint32_t> indices_;  // of the ids, by the pipeline's numbers
};

}  // namespace

void make_parts(const Folder& folder, const BatchRequest& request, unsigned set_number, const Engine& engine,
                const Dealer& deal, std::uint64_t at_most, const MakingObserver& observer,
                unsigned worker_count) {
  PartMaker(folder, request, set_number, observer).run(engine, deal, at_most, worker_count);
}

}  // namespace hashgrove
