// LMS and HSS private keys of other signers.

#include "host/base/text.hpp"
#include "host/base/wire.hpp"
#include "host/interchange/peer_layouts.hpp"
#include "host/signing/lms_keys.hpp"
#include "host/signing/schemes.hpp"

namespace hashgrove {
namespace {

/// Not inlined, so that its caller's wiper reaches the key.
[[gnu::noinline]] Bytes aux_mac(ByteView seed, ByteView aux) {
  Hasher hash(HashId::sha256, 32);
  const Value mac_key = hash({Bytes(20), Bytes{0xfd, 0xfd}, seed.first(32)});
  const Value mac = Hmac(HashId::sha256, hash.view(mac_key)).add({aux}).finish();
  return to_bytes(hash.view(mac));
}

}  // namespace

Bytes compressed_types(const ParameterSet& set) {
  Bytes types(most_hss_levels, 0xff);
  for (std::size_t depth = 0; depth < set.layers.size(); ++depth) {
    const ByteView codes = lms_type_codes(set.layers[depth]);
    types[depth] = static_cast<std::uint8_t>((codes[3] << 4) + codes[7]);
  }
  return types;
}

SecretBytes hss_for_hash_sigs(KeyTrees& trees, std::uint64_t next_index) {
  SecretBytes out;
  append(out, {big_endian(next_index, 8), compressed_types(trees.key().set()), trees.key().seed});
  return out;
}

SecretBytes hss_for_pyhsslms(KeyTrees& trees, std::uint64_t next_index) {
  const ParameterSet& set = trees.key().set();
  const std::size_t levels = set.layers.size();
  trees.seek(next_index);
  SecretBytes out;
  append(out, {big_endian(levels, 4), big_endian(pyhsslms_layout_mark, 4)});
  for (std::size_t depth = 0; depth < levels; ++depth) {
    const Bytes link = depth > 0 ? hss_link(trees, depth - 1) : Bytes();
    if (depth > 0) append(out, {big_endian(link.size(), 4), link});
    const SecretVector<TreeJob> job = trees.tree(depth).job();
    // An upper tree has used its leaf, on the tree below.
    append(out, {big_endian(8 + set.seed_bytes() + 4, 4),
                 lms_type_codes(set.layers[depth]),
                 {job[0].secret_seed, set.node_bytes()},
                 {job[0].public_seed, lms_identifier_bytes},
                 big_endian(trees.leaf(depth) + (depth + 1 < levels ? 1 : 0), 4)});
  }
  return out;
}

// Every row down to the key's cache, or to half the height if that is lower, since hash-sigs picks its rows
// by the memory that it is given.
Bytes hash_sigs_aux(KeyTrees& trees) {
  const StackWiper wiper;
  const SigningKey& key = trees.key();
  const unsigned height = key.set().tree_height();
  const unsigned lowest = std::clamp(key.cache.empty() ? height : key.cache_level, 1U, height / 2);
  const TreeNodes nodes = trees.top().rows_down_to(lowest);

  constexpr std::uint32_t in_use = 1U << 31;
  Bytes aux = big_endian(in_use | ((2U << (height - lowest)) - 2), 4);  // a bit for each depth from 1
  for (unsigned level = height; level-- > lowest;) append(aux, {nodes.row(0, level)});
  append(aux, {aux_mac(key.seed, aux)});
  return aux;
}

SecretBytes hss_for_botan(KeyTrees& trees, std::uint64_t next_index) {
  const SigningKey& key = trees.key();
  SecretBytes out;
  append(out, {big_endian(key.set().layers.size(), 4), big_endian(next_index, 8)});
  for (const Layer& level : key.set().layers) append(out, {lms_type_codes(level)});
  append(out, {key.seed});
  return out;
}

SecretBytes hss_for_bouncy_castle(KeyTrees& trees, std::uint64_t next_index) {
  const ParameterSet& set = trees.key().set();
  const std::size_t levels = set.layers.size();
  const Bytes version(4);
  trees.seek(next_index);

  SecretBytes out;
  append(out, {big_endian(levels, 4)});
  if (levels > 1) {
    const Bytes is_shard{0};
    append(out, {version, big_endian(levels, 4), big_endian(next_index, 8), big_endian(set.index_count(), 8),
                 is_shard});
  }
  for (std::size_t depth = 0; depth < levels; ++depth) {
    const Layer& level = set.layers[depth];
    const SecretVector<TreeJob> job = trees.tree(depth).job();
    // An upper tree has used its leaf, on the tree below.
    const std::uint32_t next_leaf = trees.leaf(depth) + (depth + 1 < levels ? 1 : 0);
    append(out, {version,
                 lms_type_codes(level),
                 {job[0].public_seed, lms_identifier_bytes},
                 big_endian(next_leaf, 4),
                 big_endian(1U << level.height, 4),
                 big_endian(set.node_bytes(), 4),
                 {job[0].secret_seed, set.node_bytes()}});
  }
  for (std::size_t depth = 0; depth + 1 < levels; ++depth) append(out, {hss_link(trees, depth)});
  return out;
}

}  // namespace hashgrove
