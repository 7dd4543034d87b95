#include "host/keys/rebuild.hpp"
#include <format>

namespace hashgrove {
namespace {

/// A cache of any level is right if it hashes to a root that is right.
bool cache_gives_root(Backend& backend, const ParameterSet& set, const OpenedKey& key) {
  SecretVector<TreeJob> job(1);
  set.prepare_job(key.seed, 0, job[0]);
  const TreeRequest request{
      .kind = set.kind, .height = set.tree_height(), .jobs = job, .lowest_level = set.tree_height()};
  const TreeNodes top = backend.reduce(request, key.rest.cache().level(), as_bytes(key.rest.cache().nodes()));
  return std::ranges::equal(top.root(0), set.root_of(as_bytes(key.rest.public_key())));
}

/// The cache is the only row of the first build that is still known.
std::string place_in_cache(const BuiltKey& again, const OpenedKey& key, const ParameterSet& set) {
  const ByteView stored = as_bytes(key.rest.cache().nodes());
  const auto first =
      static_cast<std::size_t>(std::ranges::mismatch(stored, again.cache).in1 - stored.begin());
  if (stored.size() != again.cache.size() || first == stored.size()) return "";
  return std::format(" (they differ first at node {} of level {})", first / set.node_bytes(),
                     again.cache_level);
}

}  // namespace

std::vector<std::string> rebuild_keys(const Engine& engine, const ParameterSet& set,
                                      std::span<const OpenedKey> keys,
                                      const std::function<void(std::uint64_t)>& progress) {
  std::vector<std::string> problems(keys.size(), "it was not rebuilt");
  const auto stored_seed = [&](std::uint64_t number, std::span<std::uint8_t> seed) {
    if (keys[number].seed.size() != seed.size()) throw std::invalid_argument("a key is not of " + set.name);
    std::ranges::copy(keys[number].seed, seed.begin());
  };
  const auto compare = [&](std::span<const BuiltKey> built) {
    for (const BuiltKey& again : built) {
      const OpenedKey& key = keys[again.number];
      std::string& problem = problems[again.number];
      problem.clear();
      if (as_text(again.public_key) != key.rest.public_key()) {
        problem = "its seed gives another public key, so its signatures would not verify" +
                  place_in_cache(again, key, set);
      } else if (key.rest.has_cache() && as_text(again.cache) != key.rest.cache().nodes() &&
                 !cache_gives_root(engine.backend(), set, key)) {
        problem = "its tree cache is not the one that its seed gives" + place_in_cache(again, key, set);
      }
    }
  };
  build_keys(engine, {.set = set, .count = keys.size(), .seeds = stored_seed, .deliver = compare},
             {.progress = progress});
  return problems;
}

}  // namespace hashgrove
