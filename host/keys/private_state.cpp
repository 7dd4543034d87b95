#include "host/keys/private_state.hpp"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>

#include "hashgrove/limits.hpp"
#include "host/base/text.hpp"
#include "host/base/version.hpp"
#include "host/keys/envelope.hpp"
#include "host/keys/quorum.hpp"
#include "host/keys/record.hpp"
#include "host/schemes/params.hpp"

namespace hashgrove {
namespace {

/// The tag and length that open the encoding of a seed.
Bytes seed_header(std::size_t seed_bytes) {
  constexpr std::uint8_t length_delimited = 2;
  std::array<std::uint8_t, 6> header{v1::PrivateState::kSeedFieldNumber << 3 | length_delimited};
  std::uint8_t* end = google::protobuf::io::CodedOutputStream::WriteVarint32ToArray(
      static_cast<std::uint32_t>(seed_bytes), &header[1]);
  return {header.data(), end};
}

void require_same(bool same, const char* what) {
  if (!same)
    throw InputError(std::string("its outside disagrees with its sealed state about the ") + what +
                     "; it was altered");
}

void require_agreement(const v1::KeyRecord& record, const ParameterSet& set, const OpenedKey& key) {
  const v1::PrivateState& state = key.rest;
  require_same(state.format() == state_format, "format");
  require_same(state.id() == record.id(), "id");
  require_same(state.params() == record.params(), "parameter set");
  require_same(state.public_key() == record.public_key(), "public key");
  require_same(state.first_index() == record.first_index() && state.end_index() == record.end_index(),
               "index range");
  require_same(state.spent_below() == record.spent_below() && state.foreign_trees() == record.foreign_trees(),
               "spent indices");
  const ByteView public_key = as_bytes(record.public_key());
  require_same(std::ranges::equal(set.public_key(key.seed, set.root_of(public_key)), public_key),
               "public seed");

  const bool range_fits =
      set.stateful() ? state.first_index() < state.end_index() && state.end_index() <= set.index_count()
                     : state.first_index() == 0 && state.end_index() == 0;
  if (!range_fits) throw InputError("its sealed index range is empty or lies outside " + set.name);
  if (set.stateful() &&
      (state.first_index() | state.end_index()) % (std::uint64_t{1} << set.height_below(0)) != 0)
    throw InputError("its sealed index range starts or ends within a lower tree");
  const v1::TreeCache& cache = state.cache();
  if (state.has_cache() && (cache.level() > set.tree_height() || cache.nodes().size() > limits::cache_bytes ||
                            cache.nodes().size() != set.row_bytes(cache.level()))) {
    throw InputError("its sealed tree cache is not a row of an " + set.name + " tree of at most " +
                     counted(limits::cache_bytes, "byte"));
  }
}

}  // namespace

v1::Share seal_copy(ByteView seed, const v1::PrivateState& rest, const Recipients& recipients) {
  v1::Share copy;
  copy.set_first_index(rest.first_index());
  copy.set_end_index(rest.end_index());
  for (const Recipient& recipient : recipients.all()) copy.add_recipients(recipient.fingerprint());
  const Bytes header = seed_header(seed.size());
  const std::string others = rest.SerializeAsString();
  if (recipients.quorum() > 0) {
    seal_for_quorum({header, seed, as_bytes(others)}, rest, recipients, copy);
  } else {
    copy.set_sealed(as_text(seal({header, seed, as_bytes(others)}, recipients.all())));
  }
  return copy;
}

void set_copies(v1::KeyRecord& record, std::vector<v1::Share> copies, const Owners& owners) {
  record.set_quorum(owners.quorum());
  record.set_format(format_for(record));
  if (owners.shared()) {
    const std::vector<std::string> all = owners.fingerprints();
    record.mutable_recipients()->Assign(all.begin(), all.end());
    record.clear_shares();
    for (v1::Share& share : copies) *record.add_shares() = std::move(share);
  } else {
    set_only_copy(record, std::move(copies.at(0)));
  }
  record.set_checksum(checksum_of(record));
}

std::string passphrase_id_of(const v1::KeyRecord& record) {
  return passphrase_id_in(as_bytes(record.shares().empty() ? record.sealed() : record.shares(0).sealed()));
}

OpenedKey open_key(const v1::KeyRecord& record, const Opener& opener) {
  if (!record.shares().empty()) {
    throw InputError("it holds all " + std::to_string(record.shares_size()) +
                     " shares of a key; use your own share's file, in the folder share-1, share-2 or so "
                     "beside it. A packed key must be unpacked first");
  }
  return parse_private_state(opener.unseal(record), record);
}

OpenedKey parse_private_state(ByteView encoded, const v1::KeyRecord& record) {
  const ParameterSet set = find_parameter_set(record.params());
  if (!set.fits(as_bytes(record.public_key()))) throw InputError("its public key is not one of " + set.name);
  const Bytes header = seed_header(set.seed_bytes());
  require_same(encoded.size() >= header.size() + set.seed_bytes() &&
                   std::ranges::equal(encoded.first(header.size()), header),
               "size of the seed");
  const ByteView seed = encoded.subspan(header.size(), set.seed_bytes());
  OpenedKey key{{seed.begin(), seed.end()}, {}};
  const bool parsed = key.rest.ParseFromString(as_text(encoded.subspan(header.size() + seed.size())));
  // Any other reader would take a second seed in place of the first.
  if (!parsed || !key.rest.seed().empty()) throw InputError("its sealed state is not a PrivateState message");
  if (!key.rest.unknown_fields().empty() || !key.rest.cache().unknown_fields().empty()) {
    throw InputError("its sealed state has fields that this version does not know; use a newer hashgrove");
  }
  require_agreement(record, set, key);
  return key;
}

}  // namespace hashgrove
