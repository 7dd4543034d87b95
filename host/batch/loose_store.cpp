// The loose form of a BatchStore.
#include <unistd.h>

#include <deque>

#include "hashgrove/limits.hpp"
#include "host/base/json_message.hpp"
#include "host/base/text.hpp"
#include "host/batch/history.hpp"
#include "host/batch/store.hpp"
#include "host/keys/record.hpp"
#include "host/ledger/marker.hpp"

namespace hashgrove {
namespace {

/// Writes the ID.pub of a record that is in the folder, unless there is one.
void restore_public_key(const Folder& folder, const v1::KeyRecord& record) {
  StagedFile file(folder, record.id() + ".pub", as_bytes(public_key_pem(record)), public_file_mode);
  // The record may have been linked a moment ago, by a process that has not synced it yet.
  folder.sync();
  std::ignore = file.link();
  folder.sync();
}

/// Writes each share's files where they are missing, and returns how many records that took. Call it only
/// while the key has no ID.pub: a share that has gone to its site must not come back without its marker.
unsigned restore_shares(const Folder& folder, const v1::KeyRecord& record) {
  unsigned restored = 0;
  for (int share = 0; share < record.shares_size(); ++share) {
    folder.sync();  // As in restore_public_key.
    const Folder site = Folder::create(folder.path() / share_folder_name(share));
    if (site.publish(record.id() + ".key", as_bytes(to_json_line(share_record(record, share))),
                     private_file_mode))
      ++restored;
    restore_public_key(site, record);
  }
  return restored;
}

/// A missing share may have gone to its site, and signed there. Only the staged files of a run that was
/// killed, or is still at work, show that it may never have been written.
void doubt_missing_shares(const Folder& folder, const v1::KeyRecord& record) {
  if (record.shares().empty() || (!was_complete(folder) && folder.has_staged_files())) return;
  for (int share = 0; share < record.shares_size(); ++share) {
    const Path site = folder.path() / share_folder_name(share);
    if (!name_is_taken(site / (record.id() + ".key")))
      Marker::leave_unvouched(site, share_record(record, share),
                              "it was derived again, and its first copy may have gone");
  }
}

/// Each share's folder is filled as a batch's is, from records that are durable.
void store_shares(const Folder& folder, const std::vector<const v1::KeyRecord*>& keys) {
  for (int share = 0; !keys.empty() && share < keys[0]->shares_size(); ++share) {
    std::vector<v1::KeyRecord> records;
    records.reserve(keys.size());
    for (const v1::KeyRecord* key : keys) records.push_back(share_record(*key, share));
    BatchStore::for_single_keys(Folder::create(folder.path() / share_folder_name(share)))->add(records, {});
  }
}

/// Returns the records that were published. The others' ids had a key, and they were never visible.
std::vector<const v1::KeyRecord*> store_group(const Folder& folder, std::span<const v1::KeyRecord> records) {
  std::deque<StagedFile> keys;
  std::deque<StagedFile> public_keys;
  for (const v1::KeyRecord& record : records) {
    keys.emplace_back(folder, record.id() + ".key", as_bytes(to_json_line(record)), private_file_mode);
    public_keys.emplace_back(folder, record.id() + ".pub", as_bytes(public_key_pem(record)),
                             public_file_mode);
  }
  std::ranges::for_each(keys, &StagedFile::sync);
  std::ranges::for_each(public_keys, &StagedFile::sync);

  std::vector<bool> won(records.size());
  for (std::size_t i = 0; i < records.size(); ++i)
    won[i] = !folder.has(records[i].id() + ".pub") && keys[i].link();
  // An ID.pub that survived a power cut without its ID.key would block the id for ever.
  folder.sync();

  // Before ID.pub, so that a key which looks complete has had all its files.
  std::vector<const v1::KeyRecord*> winners;
  for (std::size_t i = 0; i < records.size(); ++i) {
    if (won[i]) winners.push_back(&records[i]);
  }
  store_shares(folder, winners);

  for (std::size_t i = 0; i < records.size(); ++i) {
    const std::string& id = records[i].id();
    if (won[i]) {
      // If the name is taken, another process has already derived it from this record.
      std::ignore = public_keys[i].link();
    } else if (!folder.has(id + ".pub")) {
      const v1::KeyRecord winner = read_record(folder.path() / (id + ".key"));
      restore_shares(folder, winner);
      restore_public_key(folder, winner);
    }
  }
  keys.clear();
  public_keys.clear();
  folder.sync();
  return winners;
}

/// A share's files are there to be taken away, but one that is still there must be this key's.
std::string wrong_share_file(const Folder& folder, const v1::KeyRecord& record) {
  for (int share = 0; share < record.shares_size(); ++share) {
    const Path path = folder.path() / share_folder_name(share) / record.id();
    const Path key_path = path.native() + ".key";
    const Path public_path = path.native() + ".pub";
    std::error_code unknown;
    bool sound = !exists(public_path, unknown) || holds_public_key(public_path, record);
    try {
      if (sound && is_regular_file(key_path, unknown))
        sound = read_record(key_path).checksum() == share_record(record, share).checksum();
    } catch (const InputError&) {
      sound = false;
    }
    if (!sound) {
      return shown(key_path) +
             " or its .pub file is damaged, or is not this key's; remove both, and the .pub file beside the "
             "key, and run keygen again";
    }
  }
  return "";
}

SurveyedKey examine(const Folder& folder, const BatchDescription& description, std::uint32_t index) {
  const v1::Batch& batch = description.batch;
  SurveyedKey key{description.ids.at(index), index, Condition::good};
  const auto report = [&](Condition state, std::string problem) {
    key.state = state;
    key.problem = std::move(problem);
    return std::move(key);
  };
  const Path key_path = folder.path() / (key.id + ".key");
  const Path public_path = folder.path() / (key.id + ".pub");
  key.source = shown(key_path);
  if (!folder.has(key.id + ".key")) {
    return report(Condition::taken_away, key.source + " was taken away: only its .pub file" +
                                             (batch.shares().empty() ? "" : " or a share") + " is left");
  }
  std::error_code unknown;
  if (!is_regular_file(key_path, unknown)) return report(Condition::damaged, key.source + " is not a file");
  // Lacking permission says nothing about the key.
  if (access(key_path.c_str(), R_OK) != 0) throw_file_error(errno, "read", key_path);
  try {
    key.record = read_record(key_path);
  } catch (const InputError& error) {
    return report(Condition::damaged, error.what());
  }
  if (const std::string cause = why_foreign(*key.record, description, index); !cause.empty()) {
    key.record.reset();
    return report(Condition::foreign, key.source + " is not this batch's: " + cause);
  }
  key.check_level = key.record->check();
  if (std::string problem = wrong_share_file(folder, *key.record); !problem.empty())
    return report(Condition::share_wrong, std::move(problem));
  if (!folder.has(key.id + ".pub")) {
    return report(Condition::public_key_missing, shown(public_path) + " is missing; running " +
                                                     printable(batch.command()) + " again derives it");
  }
  if (!holds_public_key(public_path, *key.record)) {
    return report(Condition::public_key_wrong,
                  shown(public_path) +
                      " is not the public key in its .key file; if that file is the "
                      "right one, remove the .pub file and run " +
                      printable(batch.command()) + " again");
  }
  return key;
}

/// It stays the same however the file is saved.
std::string digest_of_pem(ByteView saved) {
  auto text = plain_text<Bytes>(saved);
  std::erase_if(text, [](std::uint8_t byte) { return byte <= ' '; });
  return to_hex(sha256(text));
}

class LooseStore final : public BatchStore {
 public:
  LooseStore(const Folder& folder, const BatchDescription* description) : BatchStore(folder, description) {}

  Stored add(std::span<const v1::KeyRecord> records, const KeyListener& published) override {
    const std::size_t group =
        !records.empty() && records[0].shares_size() > 0 ? keys_per_sync / 2 : keys_per_sync;
    std::uint64_t made = 0;
    for (std::size_t first = 0; first < records.size(); first += group) {
      const auto together = records.subspan(first, std::min(group, records.size() - first));
      if (signer()) vouch_for(together);
      for (const v1::KeyRecord* record : store_group(folder(), together)) {
        ++made;
        if (published) published(*record);
      }
    }
    return {.made = made, .earlier = records.size() - made};
  }

  void repair(SurveyedKey& key) const override {
    if (key.state != Condition::public_key_missing || !key.record) return;
    doubt_missing_shares(folder(), *key.record);
    key.shares_restored = restore_shares(folder(), *key.record);
    restore_public_key(folder(), *key.record);
    key.state = Condition::good;
  }

  // The mark is the record's checksum, and then the digest of its ID.pub.
  [[nodiscard]] bool has_published(std::uint32_t part, const std::string& mark) const override {
    const std::string id = description().ids.at(description().parts.index_at(part));
    const bool has_record = folder().has(id + ".key");
    const Path path = folder().path() / (id + (has_record ? ".key" : ".pub"));
    if (std::error_code unknown;
        !is_regular_file(path, unknown) || file_size(path, unknown) > limits::record_bytes)
      return false;
    const Bytes saved = read_file(path, limits::record_bytes);
    if (!has_record) return mark.ends_with(digest_of_pem(saved));
    return as_text(plain_text<Bytes>(saved)).find(mark.substr(0, mark.size() / 2)) != std::string_view::npos;
  }

  [[nodiscard]] bool has_files_of(const SurveyedKey& key) const override {
    const auto has = [&](const std::string& stem) {
      return folder().has(stem + ".key") || folder().has(stem + ".pub");
    };
    bool found = has(key.id);
    for (int share = 0; key.record && share < key.record->shares_size(); ++share)
      found = found || has(share_folder_name(share) + "/" + key.id);
    return found;
  }

  [[nodiscard]] bool holds_copy_of(const SurveyedKey& key, const CopyComparison& how) override {
    const auto refuse = [&](Condition state, const std::string& problem) {
      how.problem({key.id, std::nullopt, state, problem});
      return false;
    };
    if (!key.record) return false;
    const Path key_path = folder().path() / (key.id + ".key");
    const Path public_path = folder().path() / (key.id + ".pub");
    const bool has_public_key = folder().has(public_path.filename());
    if (has_public_key && !holds_public_key(public_path, *key.record))
      return refuse(Condition::foreign, shown(public_path) + " is there already, and is another key's");
    // It may be signing elsewhere by now.
    if (!folder().has(key_path.filename())) {
      return refuse(Condition::taken_away,
                    shown(key_path) +
                        " was taken away, and is not written again while its .pub file or a share is there");
    }
    std::optional<v1::KeyRecord> found;
    try {
      if (std::error_code unknown; is_regular_file(key_path, unknown)) found = read_record(key_path);
    } catch (const InputError& error) {
      return refuse(Condition::damaged, error.what());
    }
    if (!found || !how.same(*found, *key.record)) {
      const bool same_key = found && found->public_key() == key.record->public_key();
      return refuse(Condition::foreign,
                    shown(key_path) + " is there already, and is " +
                        (same_key ? "another share, or sealed differently" : "another key"));
    }
    if (how.prepare) how.prepare(!has_public_key);
    if (!has_public_key) {
      restore_shares(folder(), *found);
      restore_public_key(folder(), *found);
    }
    return true;
  }

 private:
  void vouch_for(std::span<const v1::KeyRecord> records) const {
    VouchedParts vouched;
    for (const v1::KeyRecord& record : records) {
      vouched.parts.push_back(description().parts.place_of(description().ids.find(record.id()).value_or(0)));
      vouched.marks.push_back(record.checksum() + digest_of_pem(as_bytes(public_key_pem(record))));
      vouched.keys.add(record);
    }
    leave_voucher(folder(), description(), vouched, signer());
  }

  [[nodiscard]] std::optional<std::uint32_t> part_with_file(std::string_view name) const override {
    if (!name.ends_with(".key") && !name.ends_with(".pub")) return std::nullopt;
    const auto index = description().ids.find(name.substr(0, name.rfind('.')));
    return index ? std::optional(description().parts.place_of(*index)) : std::nullopt;
  }

  void survey_part(std::uint32_t part, bool /*needs_records*/, const SurveyVisitor& visit) const override {
    visit(examine(folder(), description(), description().parts.index_at(part)));
  }
};

}  // namespace

std::unique_ptr<BatchStore> BatchStore::loose(const Folder& folder, const BatchDescription* description) {
  return std::make_unique<LooseStore>(folder, description);
}

}  // namespace hashgrove
