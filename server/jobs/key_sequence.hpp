// Gives an order's keys their places. Launches finish in any order, but a key gets its index, and so its id,
// only when it is sealed. So an order's leases fill one after another, each without a gap.
#pragma once

#include <deque>
#include <functional>
#include <mutex>

#include "host/engine/engine.hpp"
#include "host/engine/key_material.hpp"

namespace hashgrove::server {

/// Returns the stored form of the key that gets `index`. It is called from several threads at once.
using Sealer = std::function<std::string(const BuiltKey& key, std::uint64_t index, const Engine& engine)>;

struct SealedRun {
  std::uint64_t first;  // how many of the order's keys were sealed before it
  std::vector<std::string> records;
};

/// Thread-safe.
class KeySequence {
 public:
  /// The sealer is made when a key is ready, so that a waiting order takes little memory.
  explicit KeySequence(std::function<Sealer()> make_sealer) : make_sealer_(std::move(make_sealer)) {}

  /// Adds the indices from `first` up to `end`, which keys get after those that were added before.
  void extend(std::uint64_t first, std::uint64_t end);

  /// If it throws, or its run is never added, no later key can be taken.
  SealedRun seal(std::span<const BuiltKey> keys, const Engine& engine);
  void add(SealedRun run);
  /// Frees the sealer, until it is needed again.
  void rest();

  /// Moves the records that follow the last one taken, without a gap, to the end of `records`.
  void take(std::vector<std::string>& records);

 private:
  const std::function<Sealer()> make_sealer_;
  std::mutex mutex_;
  Sealer sealer_;
  std::deque<std::pair<std::uint64_t, std::uint64_t>> unused_indices_;
  std::uint64_t next_to_seal_ = 0;
  std::uint64_t next_to_take_ = 0;
  std::map<std::uint64_t, std::vector<std::string>> runs_;
};

}  // namespace hashgrove::server
