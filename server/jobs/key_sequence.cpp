#include "server/jobs/key_sequence.hpp"

#include <algorithm>
#include <iterator>

namespace hashgrove::server {

SealedRun KeySequence::seal(std::span<const BuiltKey> keys, const Engine& engine) {
  SealedRun run{};
  if (keys.empty()) return run;
  {
    const std::scoped_lock lock(mutex_);
    if (!sealer_) sealer_ = make_sealer_();
    run.first = next_to_seal_;
    next_to_seal_ += keys.size();
  }
  for (const BuiltKey& key : keys)
    run.records.push_back(sealer_(key, run.first + run.records.size(), engine));
  return run;
}

void KeySequence::add(SealedRun run) {
  const std::scoped_lock lock(mutex_);
  if (!run.records.empty()) runs_.emplace(run.first, std::move(run.records));
}

void KeySequence::take(std::vector<std::string>& records) {
  const std::scoped_lock lock(mutex_);
  while (const auto run = runs_.extract(next_to_take_)) {
    next_to_take_ += run.mapped().size();
    std::ranges::move(run.mapped(), std::back_inserter(records));
  }
}

}  // namespace hashgrove::server
