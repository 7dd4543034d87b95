// The proof that a stored key is usable: its tree, built again from its sealed seed.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/keygen/pipeline.hpp"
#include "host/sealing/private_state.hpp"

namespace hashgrove {

/// For each key, all of which are of `set`, what is wrong with "it", or an empty string if its seed gives
/// its public key and its tree cache.
std::vector<std::string> rebuild_keys(const Engine& engine, const ParameterSet& set,
                                      std::span<const OpenedKey> keys,
                                      const std::function<void(std::uint64_t leaves)>& progress = {});

}  // namespace hashgrove
