#include "server/jobs/key_sequence.hpp"

#include <iterator>
#include <utility>

namespace hashgrove::server {

void KeySequence::extend(std::uint64_t first, std::uint64_t end) {
  const std::scoped_lock lock(mutex_);
  unused_indices_.emplace_back(first, end);
}

SealedRun KeySequence::seal(std::span<const BuiltKey> keys, const Engine& engine) {
  SealedRun run{};
  if (keys.empty()) return run;
  std::unique_lock lock(mutex_);
  run.first = std::exchange(next_to_seal_, next_to_seal_ + keys.size());
  std::vector<std::uint64_t> indices(keys.size());
  for (std::uint64_t& index : indices) {
    auto& [next, end] = unused_indices_.at(0);
    index = next++;
    if (next == end) unused_indices_.pop_front();
  }
  Sealer sealer = sealer_;
  lock.unlock();
  // Without the lock, since it may wait for the disk.
  if (!sealer) {
    sealer = make_sealer_();
    const std::scoped_lock keeping(mutex_);
    sealer_ = sealer;
  }
  for (const BuiltKey& key : keys) run.records.push_back(sealer(key, indices[run.records.size()], engine));
  return run;
}

void KeySequence::add(SealedRun run) {
  const std::scoped_lock lock(mutex_);
  if (!run.records.empty()) runs_.emplace(run.first, std::move(run.records));
}

void KeySequence::rest() {
  const std::scoped_lock lock(mutex_);
  sealer_ = nullptr;
}

void KeySequence::take(std::vector<std::string>& records) {
  const std::scoped_lock lock(mutex_);
  while (const auto run = runs_.extract(next_to_take_)) {
    next_to_take_ += run.mapped().size();
    std::ranges::move(run.mapped(), std::back_inserter(records));
  }
}

}  // namespace hashgrove::server
