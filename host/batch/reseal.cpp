#include "host/batch/reseal.hpp"

#include "hashgrove/limits.hpp"
#include "host/base/json_message.hpp"
#include "host/base/text.hpp"
#include "host/keys/private_state.hpp"
#include "host/keys/record.hpp"

namespace hashgrove {
namespace {

/// `copy` is a whole key or a single share.
v1::Share reseal_copy(const v1::KeyRecord& copy, const Opener& opener, const Recipients& recipients) {
  const OpenedKey key = open_key(copy, opener);
  v1::Share resealed = seal_copy(key.seed, key.rest, recipients);
  // After sealing, so that it covers the bytes that were sealed.
  if (CRYPTO_memcmp(key.seed.data(), open_key(copy, opener).seed.data(), key.seed.size()) != 0)
    throw MismatchError("the seed of " + in_quotes(copy.id()) +
                        " changed in memory, and was not written. Have this machine's memory tested");
  return resealed;
}

/// Sealing is random, so all but the envelopes is compared.
bool same_but_for_envelopes(const v1::KeyRecord& found, const v1::KeyRecord& wanted) {
  const auto outside = [](v1::KeyRecord record) {
    record.clear_sealed();
    record.clear_fragments();
    for (v1::Share& share : *record.mutable_shares()) {
      share.clear_sealed();
      share.clear_fragments();
    }
    return checksum_of(record);
  };
  return outside(found) == outside(wanted);
}

/// The keys' own recipients are not carried over: a batch has only their fingerprints.
BatchDescription description_for(const BatchDescription& original, const Owners& owners, const Maker* maker) {
  KeyList key_list{original.ids, original.sets, original.set_numbers};
  v1::Batch batch = describe_batch(key_list, owners).batch;
  if (maker != nullptr) set_maker(batch, maker->fingerprint());
  *batch.mutable_part_sizes() = original.batch.part_sizes();
  return {std::move(key_list), std::move(batch)};
}

}  // namespace

v1::KeyRecord reseal_record(const v1::KeyRecord& record, const Opener& opener, const Owners& owners) {
  const auto shares = static_cast<std::size_t>(record.shares_size());
  if (owners.copies.size() != std::max<std::size_t>(shares, 1))
    throw InputError("it has " + counted(shares, "share") + ", and resealing cannot change that");
  std::vector<v1::Share> copies;
  for (const Recipients& recipients : owners.copies) {
    copies.push_back(reseal_copy(shares == 0 ? record : share_record(record, static_cast<int>(copies.size())),
                                 opener, recipients));
  }
  v1::KeyRecord resealed = record;
  set_copies(resealed, std::move(copies), owners);
  // Only then can JSON's base64 and names take it past the limit.
  if (resealed.ByteSizeLong() > limits::record_bytes / 2 &&
      to_json_line(resealed).size() > limits::record_bytes)
    throw InputError("with these recipients it would pass the limit of " + size_text(limits::record_bytes) +
                     "; name fewer");
  return resealed;
}

SourceOwners::SourceOwners(const KeySource& source) {
  bool is_first = true;
  const auto narrow = [&](const auto& fingerprints, unsigned its_quorum) {
    copies.emplace(std::vector<std::string>(fingerprints.begin(), fingerprints.end()), its_quorum);
    quorum = std::max(quorum, its_quorum);
    if (std::exchange(is_first, false)) openers.assign(fingerprints.begin(), fingerprints.end());
    std::erase_if(openers,
                  [&](const std::string& opener) { return std::ranges::count(fingerprints, opener) == 0; });
  };
  if (const BatchDescription* description = source.whole_batch()) {
    any_stateful = std::ranges::any_of(description->sets, &ParameterSet::stateful);
    shares = static_cast<std::size_t>(description->batch.shares_size());
    passphrase_id = description->batch.passphrase_id();
    const std::uint32_t unlike = description->own_recipients.size() > 1 ? description->ids.size() : 1;
    for (std::uint32_t index = 0; index < unlike; ++index) {
      for (const std::vector<std::string>& copy : description->recipients_of_copies(index))
        narrow(copy, description->batch.quorum());
    }
  } else {
    source.for_each([&](const SurveyedKey& key, const Path& /*file*/) {
      if (!key.record) return;
      if (is_first) {
        shares = static_cast<std::size_t>(key.record->shares_size());
        passphrase_id = passphrase_id_of(*key.record);
      }
      any_stateful = any_stateful || find_parameter_set(key.record->params()).stateful();
      narrow(key.record->recipients(), key.record->quorum());
      for (const v1::Share& share : key.record->shares()) narrow(share.recipients(), key.record->quorum());
    });
  }
  if (std::ranges::count(openers, passphrase_fingerprint(passphrase_id)) == 0) passphrase_id.clear();
}

std::optional<std::string> passphrase_id_of_copies(const KeySource& source, const Path& folder) {
  if (source.whole_batch() != nullptr) return passphrase_id_of_batch(folder);
  std::optional<std::string> found;
  source.for_each([&](const SurveyedKey& key, const Path& /*file*/) {
    std::error_code unknown;
    if (const Path file = folder / (key.id + ".key");
        !found && key.record && what_is_wrong_with_id(key.id).empty() && is_regular_file(file, unknown))
      found = passphrase_id_of(read_record(file));
  });
  return found;
}

CopyOrder resealing(const Opener& opener, const Owners& owners, const Maker* maker, Provenance& provenance) {
  const auto transform = [&, maker](const v1::KeyRecord& record, const Path& file) {
    if (const std::optional<Finding> finding =
            maker != nullptr ? provenance.examine(record, file) : std::nullopt)
      throw InputError(finding->problem);
    return reseal_record(record, opener, owners);
  };
  const auto heading = [&provenance] {
    v1::Statement statement;
    for (const SignedStatement* earlier : provenance.latest_statements()) {
      v1::Origin& origin = *statement.add_resealed_from();
      origin.set_maker(earlier->fingerprint);
      origin.set_batch_id(earlier->says.batch_id());
      origin.set_root(earlier->says.root());
    }
    return statement;
  };
  return {
      .command = reseal_command,
      .describe =
          [&, maker](const BatchDescription& original) { return description_for(original, owners, maker); },
      .transform = transform,
      .same = same_but_for_envelopes,
      .sign = maker != nullptr ? maker->signer() : SignContent(),
      .heading = heading};
}

}  // namespace hashgrove
