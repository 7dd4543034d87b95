#include "host/keys/generate.hpp"

#include <ctime>

#include "host/base/version.hpp"
#include "host/keys/private_state.hpp"
#include "host/keys/record.hpp"

namespace hashgrove {

v1::KeyRecord seal_key(const BuiltKey& key, const std::string& id, const ParameterSet& set,
                       const Engine& engine, const Owners& owners, const KeyPast& past) {
  v1::PrivateState state;
  state.set_format(state_format);
  state.set_id(id);
  state.set_spent_below(past.next_index);
  state.set_foreign_trees(past.foreign_trees);
  state.set_params(set.name);
  state.set_public_key(as_text(key.public_key));
  if (key.cache_level < set.tree_height()) {
    state.mutable_cache()->set_level(key.cache_level);
    state.mutable_cache()->set_nodes(as_text(key.cache));
  }

  v1::KeyRecord record;
  record.set_id(id);
  record.set_params(set.name);
  record.set_public_key(state.public_key());
  record.set_check(name_of(engine.level()));
  record.set_backend(engine.backend().name());
  if (engine.second() != nullptr) record.set_check_backend(engine.second()->name());
  record.set_generator(program_version() + (past.format.empty() ? "" : ", imported from " + past.format));
  record.set_spent_below(past.next_index);
  record.set_foreign_trees(past.foreign_trees);
  record.mutable_create_time()->set_seconds(std::time(nullptr));
  record.set_end_index(set.index_count());
  std::vector<v1::Share> copies;
  copies.reserve(owners.copies.size());
  for (std::size_t i = 0, count = owners.copies.size(); i < count; ++i) {
    state.set_first_index(share_boundary(set, i, count));
    state.set_end_index(share_boundary(set, i + 1, count));
    copies.push_back(seal_copy(key.seed.bytes(), state, owners.copies[i]));
  }
  set_copies(record, std::move(copies), owners);

  // After sealing, so that these cover the bytes that were sealed.
  const auto refuse = [&](const std::string& part) {
    throw MismatchError("the " + part + " of " + in_quotes(id) +
                        " changed in memory while the key was made. No key of that launch was released. Have "
                        "this machine's memory tested");
  };
  if (!key.seed.intact()) refuse("seed");
  const ByteView cache = state.has_cache() ? as_bytes(state.cache().nodes()) : ByteView(key.cache);
  if (record.public_key() != state.public_key() ||
      BuiltKey::sum_of(as_bytes(state.public_key()), cache) != key.witnessed_sum)
    refuse("tree");
  return record;
}

std::size_t record_bytes_bound(const ParameterSet& set, unsigned cache_level, std::size_t id_bytes,
                               const Owners& owners) {
  // The checksum, the names of the back ends and the program, numbers, and each field's tag and length.
  constexpr std::size_t small_fields = 256;
  constexpr std::size_t fingerprint_field = 66;
  const std::size_t inside_and_outside = id_bytes + set.name.size() + set.public_key_bytes();
  std::size_t bytes = inside_and_outside + owners.fingerprints().size() * fingerprint_field;
  for (const Recipients& copy : owners.copies) {
    bytes += inside_and_outside + sealed_bytes(set, cache_level, copy) + small_fields +
             (owners.shared() ? copy.all().size() * fingerprint_field : 0);
  }
  return bytes;
}

std::uint64_t generate_keys(const Engine& engine, const KeyOrder& order, const Observer& observer) {
  const auto seal_and_store = [&](std::span<const BuiltKey> keys) {
    std::vector<v1::KeyRecord> records;
    records.reserve(keys.size());
    for (const BuiltKey& key : keys) {
      if (order.out_of_time && order.out_of_time()) return;
      const auto copies = order.owners_of(key.number);
      records.push_back(seal_key(key, order.id_of(key.number), order.set, engine, Owners(*copies)));
    }
    order.store(records);
  };
  return build_keys(engine,
                    {.set = order.set,
                     .count = order.count,
                     .seeds = fresh_seed,
                     .deliver = seal_and_store,
                     .cache_level = order.cache_level,
                     .supply = order.supply,
                     .worker_count = order.worker_count},
                    observer);
}

}  // namespace hashgrove
