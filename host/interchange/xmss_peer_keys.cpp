// XMSS and XMSS^MT private keys of other signers. xmss_layouts.cpp writes the same fields.
#include "host/interchange/peer_keys.hpp"
#include "host/signing/schemes.hpp"

namespace hashgrove {
namespace {

/// The index, SK_SEED, SK_PRF, the root and PUB_SEED.
std::size_t xmss_core_bytes(const ParameterSet& set) {
  return xmss_index_bytes(set) + 4 * std::size_t{set.node_bytes()};
}

PeerKey read_xmss_core(ByteView core, const ParameterSet& set) {
  const std::size_t n = set.node_bytes();
  FieldReader fields(core);
  PeerKey key{.set = set, .seed = {}, .next_index = fields.number(xmss_index_bytes(set))};
  key.seed.reserve(set.seed_bytes());
  append(key.seed, {fields.take(2 * n)});
  key.root = to_bytes(fields.take(n));
  append(key.seed, {fields.take(n)});
  return key;
}

/// The states of all traversals, of which each has `state_bytes`, and the signatures of the lower roots.
std::size_t traversals_bytes(const ParameterSet& set, std::size_t state_bytes) {
  const std::size_t layers = set.layers.size();
  return (2 * layers - 1) * state_bytes + (layers - 1) * chain_count(set.kind) * set.node_bytes();
}

/// The stack and its nodes' levels, the path, and the kept nodes.
std::size_t common_state_bytes(const ParameterSet& set) {
  const std::size_t height = set.tree_height();
  return (height + 1 + height + height / 2) * set.node_bytes() + height + 1;
}

std::size_t reference_bytes(const ParameterSet& set, bool is_fast) {
  const std::size_t state =
      common_state_bytes(set) + 4 + std::size_t{set.tree_height()} * (7 + set.node_bytes()) + 4;
  return 4 + xmss_core_bytes(set) + (is_fast ? traversals_bytes(set, state) : 0);
}

// XMSS and XMSS^MT share their numbers, but no two sets of one number have keys of one size.
PeerKey read_reference(ByteView saved, bool is_fast) {
  const ParameterSet* nearest = nullptr;
  for (const ParameterSet& set : parameter_sets()) {
    const bool is_xmss = set.family == Family::xmss || set.family == Family::xmss_mt;
    if (!is_xmss || !std::ranges::equal(FieldReader(saved).take(4), set.layout.prefix)) continue;
    const std::size_t size = reference_bytes(set, is_fast);
    // The reference's own tools put the public key in front.
    if (saved.size() == size || saved.size() == set.public_key_bytes() + size)
      return read_xmss_core(saved.last(size - 4), set);
    if (saved.size() == reference_bytes(set, !is_fast))
      throw InputError(std::string("it has the size of the format ") +
                       (is_fast ? "xmss-reference" : "xmss-reference-fast"));
    if (nearest == nullptr) nearest = &set;
  }
  if (nearest == nullptr) throw InputError("it does not start with the number of an XMSS or XMSS^MT set");
  refuse_size(saved.size(), "a key of " + nearest->name, reference_bytes(*nearest, is_fast));
}

}  // namespace

PeerKey read_xmss_reference(ByteView saved, NamedSet /*named*/) { return read_reference(saved, false); }

PeerKey read_xmss_reference_fast(ByteView saved, NamedSet /*named*/) { return read_reference(saved, true); }

PeerKey read_xmss_of_wolfssl(ByteView saved, const ParameterSet& set) {
  const bool retains = set.family == Family::xmss_mt && set.tree_height() >= 10;
  const std::size_t treehashes = set.tree_height() - (retains ? 2 : 0);
  const std::size_t state =
      common_state_bytes(set) + 4 * treehashes + (treehashes + (retains ? 1 : 0)) * set.node_bytes() + 4;
  // A small build keeps no traversal.
  const std::size_t small = xmss_core_bytes(set) + 4;
  const std::size_t usual = small + traversals_bytes(set, state);
  if (saved.size() != small && saved.size() != usual)
    refuse_size(saved.size(), "a key of " + set.name, usual);
  return read_xmss_core(saved, set);
}

PeerKey read_xmss_of_botan(ByteView key) {
  constexpr std::uint64_t derived_as_in_sp_800_208 = 2;
  FieldReader fields(key);
  const ByteView number = fields.take(4);
  const auto set = std::ranges::find_if(parameter_sets(), [&](const ParameterSet& one) {
    return one.family == Family::xmss && std::ranges::equal(one.layout.prefix, number);
  });
  if (set == parameter_sets().end()) throw InputError("it does not have the number of an XMSS set");
  const std::size_t n = set->node_bytes();
  PeerKey found{*set, {}, to_bytes(fields.take(n))};
  const ByteView public_seed = fields.take(n);
  found.next_index = fields.number(4);
  const ByteView prf_seed = fields.take(n);
  found.seed.reserve(set->seed_bytes());
  append(found.seed, {fields.take(n), prf_seed, public_seed});
  // A key from before Botan 3 lacks the last byte.
  const std::uint64_t derivation = fields.rest().empty() ? 1 : fields.number(1);
  require_all_taken(fields);
  if (derivation != derived_as_in_sp_800_208) {
    throw InputError(
        "it derives its one-time keys from the seed in Botan's older way, and not in SP 800-208's, so it can "
        "sign only there");
  }
  return found;
}

}  // namespace hashgrove
