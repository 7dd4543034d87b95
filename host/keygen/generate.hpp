// New keys: the pipeline with fresh seeds going in and sealed records coming out.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "hashgrove/v1/key.pb.h"
#include "host/keygen/pipeline.hpp"
#include "host/sealing/recipient.hpp"

namespace hashgrove {

struct KeyOrder {
  const ParameterSet& set;
  std::uint64_t count;
  const Recipients& recipients;
  /// These two are called from several threads at once.
  std::function<std::string(std::uint64_t number)> id_of;
  std::function<void(std::span<const v1::KeyRecord>)> store;
};

/// Returns how many keys were handed to `store`; see build_keys.
std::uint64_t generate_keys(const Engine& engine, const KeyOrder& order, const Observer& observer = {});

/// The record of a finished key, whose private state may use every index.
v1::KeyRecord seal_key(const BuiltKey& key, const std::string& id, const ParameterSet& set,
                       const Engine& engine, const Recipients& recipients);

/// No record that seal_key makes for ids of up to `id_bytes` is larger, in Protobuf's binary encoding.
std::size_t record_bytes_bound(const ParameterSet& set, std::size_t id_bytes, const Recipients& recipients);

}  // namespace hashgrove
