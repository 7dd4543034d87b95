// LMS and HSS private keys of other signers. hss_layouts.cpp writes the same fields.
#include <openssl/crypto.h>

#include "host/base/text.hpp"
#include "host/interchange/peer_keys.hpp"
#include "host/interchange/peer_layouts.hpp"
#include "host/signing/lms_keys.hpp"

namespace hashgrove {
namespace {

const ParameterSet& level_with(ByteView type_codes) {
  const ParameterSet* level = lms_level_with(type_codes);
  if (level == nullptr)
    throw InputError("it has unknown type codes, so it is damaged, or is in another format");
  return *level;
}

std::size_t level_count_in(FieldReader& fields) {
  const std::uint64_t levels = fields.number(4);
  if (levels == 0 || levels > most_hss_levels)
    throw InputError("it does not start with a count of levels from 1 to 8");
  return levels;
}

PeerKey with_seed(const ParameterSet& set, ByteView seed, std::uint64_t next_index) {
  return {set, {seed.begin(), seed.end()}, {}, next_index};
}

/// The tree that is in use at one level, in the formats that store each.
struct StoredTree {
  const ParameterSet* level;
  ByteView seed;
  ByteView identifier;
  std::uint64_t next_leaf;
  ByteView link{};  // the signature over it by the tree above
};

/// Whether the lower trees, and the signatures over them, are those that follow from the top tree's seed.
bool follow_from_the_top(const PeerKey& key, std::span<const StoredTree> trees) {
  SecretVector<TreeJob> job(1);
  key.set.prepare_job(key.seed, 0, job[0]);
  for (std::size_t depth = 1; depth < trees.size(); ++depth) {
    const TreeKind kind = trees[depth - 1].level->kind;
    const auto leaf = static_cast<std::uint32_t>(trees[depth - 1].next_leaf - 1);
    FieldReader link(trees[depth].link);
    if (link.number(4) != leaf)
      throw InputError("its counts disagree with the signatures in it, so it is damaged");
    link.take(4);
    if (!std::ranges::equal(link.take(kind.node_bytes), lms_randomizer(kind, job[0], leaf))) return false;
    descend_lms_tree(kind, leaf, job[0]);
    if (CRYPTO_memcmp(job[0].secret_seed, trees[depth].seed.data(), trees[depth].seed.size()) != 0 ||
        !std::ranges::equal(trees[depth].identifier, ByteView(job[0].public_seed, lms_identifier_bytes)))
      return false;
  }
  return true;
}

// If the other signer drew its lower trees at random, the top leaf in use has signed one that hashgrove would
// not make, and must never sign another. The key then goes on from the next top leaf.
PeerKey from_trees(std::span<const StoredTree> trees) {
  std::vector<std::string> names;
  for (const StoredTree& tree : trees) names.push_back(tree.level->name);
  PeerKey key{find_parameter_set(joined(names, ",")), {}};
  key.seed.reserve(key.set.seed_bytes());
  append(key.seed, {trees[0].seed, trees[0].identifier});
  for (std::size_t depth = 0; depth < trees.size(); ++depth) {
    // An upper tree has used its leaf, on the tree below.
    const std::uint64_t used = depth + 1 < trees.size() ? 1 : 0;
    if (trees[depth].next_leaf < used || trees[depth].next_leaf > std::uint64_t{1}
                                                                      << trees[depth].level->tree_height())
      throw InputError("one of its counts lies outside its tree, so it is damaged");
    key.next_index += (trees[depth].next_leaf - used) << key.set.height_below(depth);
  }
  if (follow_from_the_top(key, trees)) return key;
  const std::uint64_t next_top_leaf = trees[0].next_leaf << key.set.height_below(0);
  key.skipped = next_top_leaf - std::min(key.next_index, next_top_leaf);
  key.next_index += key.skipped;
  key.foreign_trees = true;
  return key;
}

[[noreturn]] void refuse_shard() {
  throw InputError("it is a shard, or shards were cut from it, and they may use the indices that it has not");
}

StoredTree tree_of_bouncy_castle(FieldReader& fields, bool has_nodes) {
  const bool is_known = fields.number(4) == 0;
  const ParameterSet& level = level_with(fields.take(8));
  StoredTree tree{.level = &level,
                  .seed = {},
                  .identifier = fields.take(lms_identifier_bytes),
                  .next_leaf = fields.number(4)};
  const std::uint64_t end = fields.number(4);
  if (!is_known || fields.number(4) != level.node_bytes())
    throw InputError("it is damaged, or has a layout or a size of seed that is not known");
  tree.seed = fields.take(level.node_bytes());
  if (has_nodes) fields.take(fields.number(4) * level.node_bytes());
  if (!fields.overrun() && end != std::uint64_t{1} << level.tree_height()) refuse_shard();
  return tree;
}

StoredTree tree_of_pyhsslms(ByteView record) {
  FieldReader fields(record);
  const ParameterSet& level = level_with(fields.take(8));
  const StoredTree tree{&level, fields.take(level.node_bytes()), fields.take(lms_identifier_bytes),
                        fields.number(4)};
  require_all_taken(fields);
  return tree;
}

}  // namespace

PeerKey read_hash_sigs(ByteView saved, NamedSet /*named*/) {
  constexpr std::size_t key_bytes = 64;
  constexpr std::size_t with_a_master_seed = 48;
  if (saved.size() == with_a_master_seed) {
    throw InputError(
        "it has the size of a key from a build with SECRET_METHOD 0 or 1. Those derive the key from its seed "
        "in another way, "
        "so it can sign only there");
  }
  // liboqs puts the tree cache after the key. That starts with its highest bit set, or is one zero.
  const bool has_cache = saved.size() > key_bytes &&
                         (saved[key_bytes] >= 0x80 || (saved.size() == key_bytes + 1 && saved.back() == 0));
  if (saved.size() != key_bytes && !has_cache) refuse_size(saved.size(), "a key of hash-sigs", key_bytes);
  std::vector<std::string> names;
  for (const std::uint8_t types : saved.subspan(8, most_hss_levels)) {
    if (types == 0xff) break;
    const ParameterSet& level = level_with(Bytes{0, 0, 0, static_cast<std::uint8_t>(types >> 4), 0, 0, 0,
                                                 static_cast<std::uint8_t>(types & 15)});
    if (level.node_bytes() != 32 || level.kind.hash != HashId::sha256)
      throw InputError("it has type codes that hash-sigs lacks");
    names.push_back(level.name);
  }
  if (names.empty()) throw InputError("it names no set, as when hash-sigs has erased an exhausted key");
  return read_hss_of_wolfssl(saved.first(key_bytes), find_parameter_set(joined(names, ",")));
}

PeerKey read_hss_of_wolfssl(ByteView saved, const ParameterSet& set) {
  const std::size_t size = 8 + most_hss_levels + set.seed_bytes();
  if (saved.size() != size) refuse_size(saved.size(), "a key of " + set.name, size);
  FieldReader fields(saved);
  const std::uint64_t next_index = fields.number(8);
  if (!std::ranges::equal(fields.take(most_hss_levels), compressed_types(set)))
    throw InputError("its type codes are not those of " + set.name);
  return with_seed(set, fields.rest(), next_index);
}

PeerKey read_hss_of_botan(ByteView key) {
  FieldReader fields(key);
  std::vector<std::string> names(level_count_in(fields));
  const std::uint64_t next_index = fields.number(8);
  for (std::string& name : names) name = level_with(fields.take(8)).name;
  const ParameterSet set = find_parameter_set(joined(names, ","));
  const ByteView seed = fields.take(set.seed_bytes());
  require_all_taken(fields);
  return with_seed(set, seed, next_index);
}

PeerKey read_hss_of_bouncy_castle(ByteView key) {
  FieldReader fields(key);
  const std::size_t levels = level_count_in(fields);
  // A single tree may come without the heading. Its type code then stands where that repeats the count of
  // levels.
  FieldReader heading = fields;
  const std::uint64_t version = heading.number(4);
  const bool has_heading = heading.number(4) == levels && version <= 1;
  const std::uint64_t counter = has_heading ? heading.number(8) : 0;
  const std::uint64_t limit = has_heading ? heading.number(8) : 0;
  if (has_heading && heading.number(1) != 0) refuse_shard();
  if (has_heading) fields = heading;

  std::vector<StoredTree> trees;
  while (trees.size() < levels) trees.push_back(tree_of_bouncy_castle(fields, has_heading && version == 1));
  if (!has_heading && !fields.rest().empty()) fields.take(fields.number(4) * trees[0].seed.size());
  // A set's signature has HSS's level count too.
  for (std::size_t depth = 1; depth < levels; ++depth)
    trees[depth].link = fields.take(trees[depth - 1].level->signature_bytes - 4);
  require_all_taken(fields);
  PeerKey found = from_trees(trees);
  if (has_heading && limit != found.set.index_count()) refuse_shard();
  if (has_heading && counter != found.next_index - found.skipped)
    throw InputError("its counts disagree, so it is damaged");
  return found;
}

PeerKey read_pyhsslms(ByteView saved, NamedSet /*named*/) {
  FieldReader fields(saved);
  const std::size_t levels = level_count_in(fields);
  if (fields.number(4) != pyhsslms_layout_mark)
    throw InputError(
        "it is not in the layout of pyhsslms 2, which converts an older key when it signs with it");
  std::vector<StoredTree> trees;
  while (trees.size() < levels) {
    const ByteView link = trees.empty() ? ByteView() : fields.take(fields.number(4));
    trees.emplace_back(tree_of_pyhsslms(fields.take(fields.number(4)))).link = link;
  }
  require_all_taken(fields);
  PeerKey key = from_trees(trees);
  // Even if the present ones came from hashgrove, it draws the next.
  key.foreign_trees = levels > 1;
  return key;
}

}  // namespace hashgrove
