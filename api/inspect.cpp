#include <google/protobuf/util/time_util.h>

#include <format>

#include "api/key_access.hpp"
#include "hashgrove/interchange.hpp"
#include "host/keys/key_file.hpp"
#include "host/keys/private_state.hpp"
#include "host/keys/record.hpp"

namespace hashgrove::api {
namespace {

/// A default ledger that cannot be read does not keep the record from being shown.
std::optional<KeyStatus> status_if_known(const StoredKey& key, const KeyAccess& access,
                                         const Events& events) {
  try {
    return status_of(key, ledger_at(access.ledger), events);
  } catch (const std::runtime_error& error) {
    if (access.ledger) throw;
    events.warn(error.what());
    return std::nullopt;
  }
}

std::string passphrase_costs(const std::string& id) {
  try {
    return PassphraseId::parse(id).kdf.description();
  } catch (const InputError& error) {
    return error.what();
  }
}

/// Of a public key that signatures are verified with, or else of a recipient.
KeyDetails public_details(const Path& path, ByteView saved, const RawKey& raw, const Events& events) {
  try {
    const PublicKey key = parse_public_key_of(path, saved, hints_of(raw, true));
    note_if_draft(key.set, events);
    return {{"", key.description(), key.raw}};
  } catch (const InputError& as_signer) {
    if (const KeyFile file(saved); file.public_keys().empty() && file.certificates().empty()) throw;
    try {
      return {.fingerprint = Recipient::parse(saved).fingerprint()};
    } catch (const InputError& as_recipient) {
      throw InputError(std::format("{}. Nor is it a recipient: {}", as_signer.what(), as_recipient.what()));
    }
  }
}

KeyDetails record_details(const StoredKey& key, const KeyAccess& access, const Events& events) {
  const v1::KeyRecord& record = key.record();
  const auto range_of = [](const auto& copy) {
    return KeyRange{
        copy.first_index(), copy.end_index(), {copy.recipients().begin(), copy.recipients().end()}};
  };
  RecordDetails details{.range = range_of(record),
                        .signatures = key.set().signature_count_in_decimal(),
                        .is_stateful = key.set().stateful(),
                        .check = record.check(),
                        .backend = record.backend(),
                        .check_backend = record.check_backend(),
                        .generator = record.generator(),
                        .create_time = google::protobuf::util::TimeUtil::ToString(record.create_time()),
                        .format = record.format(),
                        .quorum = record.quorum(),
                        .spent_below = record.spent_below()};
  std::ranges::transform(record.shares(), std::back_inserter(details.shares), range_of);
  note_if_draft(key.set(), events);
  if ((details.is_stateful && details.shares.empty()) || key.set().is_counted())
    details.status = status_if_known(key, access, events);
  if (const std::string id = passphrase_id_of(record); !id.empty()) {
    details.passphrase_costs = passphrase_costs(id);
    details.passphrase_fingerprint = passphrase_fingerprint(id);
  }
  return {info_of(record), details};
}

}  // namespace

KeyDetails inspect(const KeyAccess& access, const RawKey& raw, const Events& events) {
  return guarded([&, events = shielded(events, access.warn)] {
    const Path& path = access.key;
    if (access.id || path.extension() == ".jsonl") return record_details(key_of(access), access, events);
    const SecretBytes saved = read_public_source(path, std::nullopt);
    // A record that is damaged at its start is still one.
    const bool is_record =
        looks_like_a_record(saved) || (path.extension() == ".key" && !KeyFile(saved).is_pem());
    if (!is_record || raw.params || raw.family) return public_details(path, saved, raw, events);
    return record_details(StoredKey(path, parse_record_of(path, saved)), access, events);
  });
}

}  // namespace hashgrove::api
