// Cuts keys into launches: many small keys share one, and a tall key spans many.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "host/keygen/key_material.hpp"
#include "host/params.hpp"

namespace hashgrove {

/// Writes the seed of key `number` into `seed`. Called in order, by one thread at a time.
using SeedSource = std::function<void(std::uint64_t number, std::span<std::uint8_t> seed)>;

/// How a set's keys are cut up.
struct Cutting {
  Cutting(const ParameterSet& set, unsigned cache_level, std::uint64_t launch_work);

  unsigned piece_height;
  unsigned row_level;  // the row that pieces hand in: the cache, or their roots if the cache lies higher
  std::uint32_t pieces_per_key;
  std::uint32_t pieces_per_launch;
};

struct Piece {
  std::shared_ptr<GrowingKey> key;
  std::uint32_t index;
};

/// Not thread-safe.
class Planner {
 public:
  Planner(const ParameterSet& set, const Cutting& cutting, std::uint64_t count, SeedSource seeds)
      : set_(set),
        cutting_(cutting),
        total_pieces_(count * cutting.pieces_per_key),
        seeds_(std::move(seeds)) {}

  /// Empty when all are handed out. A seed is drawn only when its key's first piece is.
  std::vector<Piece> next_launch();

 private:
  const ParameterSet& set_;
  Cutting cutting_;
  std::uint64_t total_pieces_;
  SeedSource seeds_;
  std::uint64_t next_piece_ = 0;
  std::shared_ptr<GrowingKey> open_key_;  // the key that has only some of its pieces handed out
};

}  // namespace hashgrove
