#include "host/reseal/reseal.hpp"

#include <algorithm>

#include "host/batch/part_copier.hpp"
#include "host/formats/record.hpp"
#include "host/ledger/marker.hpp"
#include "host/limits.hpp"
#include "host/sealing/private_state.hpp"
#include "host/storage/json_message.hpp"
#include "host/util/text.hpp"

namespace hashgrove {
namespace {

constexpr const char* reseal_command = "reseal";

/// `Copy` is a record or a share, and `own` the record that it makes.
template <class Copy>
void reseal_copy(Copy& copy, const v1::KeyRecord& own, const Identity& identity,
                 const Recipients& recipients) {
  const OpenedKey key = open_key(own, identity);
  copy.set_sealed(as_text(seal_private_state(key.seed, key.rest, recipients)));
  // After sealing, so that it covers the bytes that were sealed.
  if (CRYPTO_memcmp(key.seed.data(), open_key(own, identity).seed.data(), key.seed.size()) != 0)
    throw MismatchError("the seed of " + in_quotes(own.id()) +
                        " changed in memory, and was not written. Have this machine's memory tested");
  copy.clear_recipients();
  for (const std::string& fingerprint : recipients.fingerprints()) copy.add_recipients(fingerprint);
}

/// Sealing is random, so all but the envelopes is compared.
bool same_but_for_envelopes(const v1::KeyRecord& found, const v1::KeyRecord& wanted) {
  const auto outside = [](v1::KeyRecord record) {
    record.clear_sealed();
    for (v1::Share& share : *record.mutable_shares()) share.clear_sealed();
    return checksum_of(record);
  };
  return outside(found) == outside(wanted);
}

/// Before the key is written, so that it never lies there without them.
void copy_markers(const v1::KeyRecord& record, const Path& file, const Path& to) {
  if (!find_parameter_set(record.params()).stateful()) return;
  for (const Marker::Kind kind : {Marker::Kind::activated, Marker::Kind::exported, Marker::Kind::unvouched}) {
    const Marker marker(file, record, kind);
    marker.copy_to(to);
    // As for a key from a pipe, or a share that has gone to its site.
    if (kind == Marker::Kind::unvouched && !marker.is_possible() && record.shares().empty())
      Marker::leave_unvouched(to, record);
  }
  for (int share = 0; share < record.shares_size(); ++share) {
    const std::string site = share_folder_name(share);
    copy_markers(share_record(record, share), file.parent_path() / site / (record.id() + ".key"), to / site);
  }
}

/// The keys' own recipients are not carried over: a batch has only their fingerprints.
BatchDescription description_for(const BatchDescription& original, const Owners& owners) {
  Roster roster{original.ids, original.sets, original.set_numbers};
  v1::Batch batch = describe_batch(roster, owners).batch;
  batch.set_command(reseal_command);
  *batch.mutable_part_sizes() = original.batch.part_sizes();
  return {std::move(roster), std::move(batch)};
}

/// Visits the keys that open, with their new records, and tells `problem` of the rest.
void for_each_resealed(const ResealSource& source, const Identity& identity, const Owners& owners,
                       const SurveyVisitor& problem,
                       const std::function<void(const SurveyedKey&, const Path&)>& visit) {
  const Doubts doubts = source.doubts();
  source.for_each([&](const SurveyedKey& key, const Path& file) {
    if (key.state != KeyState::good) problem(key);
    if (!key.record) return;
    if (const auto reason = reason_to_hold_back(*key.record, key.source, doubts)) {
      problem(*reason);
      return;
    }
    SurveyedKey resealed{key.id, key.index, KeyState::good};
    try {
      resealed.record = reseal_record(*key.record, identity, owners);
    } catch (const InputError& error) {
      problem({key.id, key.index, KeyState::damaged, "cannot reseal " + key.source + ": " + error.what()});
      return;
    }
    visit(resealed, file);
  });
}

}  // namespace

v1::KeyRecord reseal_record(const v1::KeyRecord& record, const Identity& identity, const Owners& owners) {
  const auto shares = static_cast<std::size_t>(record.shares_size());
  if (owners.copies.size() != std::max<std::size_t>(shares, 1))
    throw InputError("it has " + counted(shares, "share") + ", and resealing cannot change that");
  v1::KeyRecord resealed = record;
  if (shares == 0) reseal_copy(resealed, record, identity, owners.copies[0]);
  for (int share = 0; share < record.shares_size(); ++share) {
    reseal_copy(*resealed.mutable_shares(share), share_record(record, share), identity,
                owners.copies[static_cast<std::size_t>(share)]);
  }
  resealed.clear_recipients();
  for (const std::string& fingerprint : owners.fingerprints()) resealed.add_recipients(fingerprint);
  resealed.set_checksum(checksum_of(resealed));
  // Only then can JSON's base64 and names take it past the limit.
  if (resealed.ByteSizeLong() > limits::record_bytes / 2 &&
      to_json_line(resealed).size() > limits::record_bytes)
    throw InputError("with these recipients it would pass the limit of " + size_text(limits::record_bytes) +
                     "; name fewer");
  return resealed;
}

void require_resealable_into(const ResealSource& source, const Path& to) {
  std::error_code unknown;
  if (!is_directory(to, unknown)) return;
  if (equivalent(source.path(), to, unknown) ||
      (!is_directory(source.path(), unknown) &&
       equivalent(canonical(source.path(), unknown).parent_path(), to, unknown)))
    throw InputError("the originals are in " + shown(to) + ", and are never replaced; choose another --out");
  const Folder folder = Folder::open(to);
  if (holds_batch(folder) &&
      (source.batch() == nullptr || read_description(folder).batch.command() != reseal_command))
    throw InputError(shown(to) + " holds another batch; choose another --out");
}

Stored reseal(const ResealSource& source, const Identity& identity, const Owners& owners, const Path& to,
              const CopyObserver& observer) {
  require_resealable_into(source, to);
  const Folder folder = Folder::create(to);
  folder.require_writable();
  std::optional<BatchDescription> description;
  if (const BatchDescription* original = source.batch()) {
    description = description_for(*original, owners);
    require_claimable(folder, *description);
    claim(folder, *description);
    require_begun_from(Folder::open(source.path()), *original, folder, *description);
  }

  const auto report = [&](const SurveyedKey& key) {
    if (observer.problem) observer.problem(key);
  };
  CopyObserver of_writing = observer;
  of_writing.problem = [&](const SurveyedKey& key) {
    if (key.state == KeyState::foreign) throw InputError(key.problem + "; choose another --out");
    report(key);
  };
  Stored stored;
  if (description && description->parts.packed()) {
    PartCopier copier(folder, *description, of_writing);
    for_each_resealed(source, identity, owners, report, [&](const SurveyedKey& key, const Path& /*file*/) {
      if (key.record && key.index) copier.add(*key.record, *key.index);
    });
    stored = copier.finish();
  } else {
    const Doubts none;
    KeyCopier copier(folder, of_writing, source.count(), none, same_but_for_envelopes);
    for_each_resealed(source, identity, owners, report, [&](const SurveyedKey& key, const Path& file) {
      if (key.record) copy_markers(*key.record, file, to);
      copier.add(key);
    });
    stored = copier.finish();
  }
  if (description && stored.made + stored.earlier == source.count()) folder.remove_staged_files();
  return stored;
}

}  // namespace hashgrove
