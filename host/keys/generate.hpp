// New keys: the pipeline with fresh seeds going in and sealed records coming out.
#pragma once

#include "hashgrove/v1/key.pb.h"
#include "host/engine/pipeline.hpp"
#include "host/keys/owners.hpp"

namespace hashgrove {

struct KeyOrder {
  const ParameterSet& set;
  std::uint64_t count;
  unsigned cache_level;
  /// These three are called from several threads at once.
  std::function<std::string(std::uint64_t number)> id_of;
  std::function<std::shared_ptr<const std::vector<Recipients>>(std::uint64_t number)> owners_of;
  std::function<void(std::span<const v1::KeyRecord>)> store;
  KeySupply supply{};  // see BuildOrder
  /// If given, a launch is dropped as soon as this holds while it is being sealed.
  std::function<bool()> out_of_time{};
  unsigned worker_count = 1;  // see BuildOrder
};

/// Returns how many keys were built; see build_keys.
std::uint64_t generate_keys(const Engine& engine, const KeyOrder& order, const Observer& observer = {});

/// Where a key that was not made here has been.
struct KeyPast {
  std::string format{};
  std::uint64_t next_index = 0;
  bool foreign_trees = false;
};

/// The record of a finished key, whose copies divide all its indices among them.
v1::KeyRecord seal_key(const BuiltKey& key, const std::string& id, const ParameterSet& set,
                       const Engine& engine, const Owners& owners, const KeyPast& past = {});

/// No record with such a cache, for ids of up to `id_bytes`, is larger in Protobuf's binary encoding.
std::size_t record_bytes_bound(const ParameterSet& set, unsigned cache_level, std::size_t id_bytes,
                               const Owners& owners);

}  // namespace hashgrove
