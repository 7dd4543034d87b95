#include "host/batch/description.hpp"

#include <ranges>

#include "hashgrove/limits.hpp"
#include "host/base/json_message.hpp"
#include "host/base/lines.hpp"
#include "host/base/text.hpp"
#include "host/base/version.hpp"
#include "host/batch/history.hpp"
#include "host/statement/statement_files.hpp"

namespace hashgrove {
namespace {

constexpr const char* batch_file = "batch.json";
constexpr const char* ids_file = "ids.txt";

std::string row_at(const KeyList& key_list, std::uint32_t index) {
  std::string row = key_list.ids.at(index);
  if (!key_list.is_uniform()) row.append("\t").append(key_list.set_of(index).name);
  if (const std::string& own = key_list.own_recipient(index); !own.empty()) row.append("\t").append(own);
  return row + "\n";
}

std::string rows_digest(const KeyList& key_list) {
  if (key_list.is_uniform()) return "";
  Sha256Hasher hasher;
  for (std::uint32_t index = 0; index < key_list.ids.size(); ++index)
    hasher.add(as_bytes(row_at(key_list, index)));
  return to_hex(hasher.finish());
}

KeyList read_rows(const Path& path, const v1::Batch& batch) {
  constexpr std::size_t longest_row = 2048;
  std::map<std::string, ParameterSet> sets;
  for (const std::string& name : batch.params() | std::views::take(limits::sets_in_batch))
    sets.emplace(name, find_parameter_set(name));
  KeyListBuilder rows;
  for_each_line(path, longest_row, [&](std::string_view line, std::uint64_t number) {
    std::vector<std::string> fields = split(line, '\t');
    if (fields.size() == 1) fields.push_back(batch.params(0));
    // Ids become paths, and the digest is no guard against a folder that was made to do harm.
    if (fields.size() > 3 || !what_is_wrong_with_id(fields[0]).empty() || !sets.contains(fields[1]) ||
        rows.ids().size() == batch.count())
      throw InputError("its line " + std::to_string(number) + " is not one of the batch's");
    rows.add(fields[0], sets.at(fields[1]), fields.size() == 3 ? fields[2] : "");
  });
  return rows.build();
}

KeyList read_key_list(const Folder& folder, const v1::Batch& batch) {
  const Path path = folder.path() / (batch.named_ids() ? ids_file : batch_file);
  if (batch.named_ids() && !folder.has(ids_file)) {
    throw InputError(shown(path) + " is missing; running the batch's command again restores it");
  }
  if (batch.named_ids()) open_to_read(path);  // Lacking permission is no damage.
  try {
    KeyList key_list = batch.named_ids() ? read_rows(path, batch)
                                         : KeyList::uniform(find_parameter_set(batch.params(0)),
                                                            IdList::numbered(batch.count()));
    if (key_list.ids.size() != batch.count() || key_list.ids.digest() != batch.ids_sha256())
      throw InputError("its ids do not have the batch's digest");
    if (rows_digest(key_list) != batch.rows_sha256() ||
        !std::ranges::equal(key_list.sets, batch.params(), {}, &ParameterSet::name))
      throw InputError("its sets or recipients are not the batch's");
    return key_list;
  } catch (const InputError& error) {
    throw InputError(shown(path) + " is damaged: " + error.what() +
                         ". A damaged ids.txt can be removed, and the batch's command restores it",
                     error);
  }
}

/// False if the name was taken.
bool publish_rows(const Folder& folder, const KeyList& key_list) {
  constexpr std::size_t bytes_a_write = std::size_t{1} << 20;
  StagedFile file(folder, ids_file, public_file_mode);
  std::string rows;
  for (std::uint32_t index = 0; index < key_list.ids.size(); ++index) {
    rows += row_at(key_list, index);
    if (rows.size() >= bytes_a_write || index + 1 == key_list.ids.size())
      file.append(as_bytes(std::exchange(rows, {})));
  }
  const bool linked = file.link();
  folder.sync();
  return linked;
}

std::vector<std::string> with_own(std::vector<std::string> fingerprints, const std::string& own) {
  const auto place = std::ranges::lower_bound(fingerprints, own);
  if (!own.empty() && (place == fingerprints.end() || *place != own)) fingerprints.insert(place, own);
  return fingerprints;
}

std::string difference_in_custody(const v1::Batch& found, const v1::Batch& wanted) {
  if (found.quorum() != wanted.quorum())
    return found.quorum() == 0 ? "it was begun without a quorum"
                               : "its quorum is " + std::to_string(found.quorum());
  if (found.maker() == wanted.maker()) return "";
  return found.maker().empty() ? "it was begun without a maker, who could not vouch for the earlier keys"
                               : "it was begun by the maker " + in_quotes(found.maker());
}

/// Empty if they agree.
std::string difference(const v1::Batch& found, const v1::Batch& wanted) {
  const auto list = [](const auto& texts) {
    return texts.empty() ? "none" : printable(joined({texts.begin(), texts.end()}, " and "));
  };
  if (found.command() != wanted.command()) return "it belongs to the command " + in_quotes(found.command());
  if (!std::ranges::equal(found.params(), wanted.params()))
    return "its keys are " + list(found.params()) + ", not " + list(wanted.params());
  if (found.count() != wanted.count())
    return "it has " + counted(found.count(), "key") + ", not " + std::to_string(wanted.count());
  if (found.ids_sha256() != wanted.ids_sha256()) return "its keys have other ids";
  if (found.passphrase_id().empty() != wanted.passphrase_id().empty())
    return found.passphrase_id().empty() ? "it was begun without a passphrase"
                                         : "it was begun with a passphrase";
  if (found.passphrase_id() != wanted.passphrase_id())
    return "another run has just begun it, with a salt of its own";
  if (!std::ranges::equal(found.recipients(), wanted.recipients())) {
    return "its recipients are " + list(found.recipients()) + ", not " + list(wanted.recipients());
  }
  if (std::string differs = difference_in_custody(found, wanted); !differs.empty()) return differs;
  if (found.shares_size() != wanted.shares_size()) {
    return "its keys have " + counted(static_cast<std::uint64_t>(found.shares_size()), "share") + ", not " +
           std::to_string(wanted.shares_size());
  }
  if (!std::ranges::equal(found.shares(), wanted.shares()))
    return "its shares go to the recipients in another order";
  if (found.rows_sha256() != wanted.rows_sha256()) return "some of its ids have another set or recipient";
  if (found.part_sizes().empty() != wanted.part_sizes().empty())
    return found.part_sizes().empty() ? "it was begun unpacked" : "it was begun packed";
  if (!std::ranges::equal(found.part_sizes(), wanted.part_sizes()))
    return "it was begun with another part size";
  return "";
}

void require_same_batch(const Folder& folder, const v1::Batch& found, const v1::Batch& wanted) {
  const std::string differs = difference(found, wanted);
  if (differs.empty()) return;
  const bool may_be_a_longer_list = found.command() == wanted.command() && found.named_ids() &&
                                    wanted.named_ids() && found.ids_sha256() != wanted.ids_sha256();
  throw InputError(shown(folder.path()) + " holds a different batch: " + differs, Code::other_batch,
                   may_be_a_longer_list ? Fields{{"earlier_batch", folder.path()}} : Fields());
}

}  // namespace

std::vector<std::string> BatchDescription::recipients_of(std::uint32_t index) const {
  return with_own({batch.recipients().begin(), batch.recipients().end()}, own_recipient(index));
}

std::vector<std::vector<std::string>> BatchDescription::recipients_of_copies(std::uint32_t index) const {
  if (batch.shares().empty()) return {recipients_of(index)};
  std::vector<std::vector<std::string>> copies;
  for (const std::string& share : batch.shares())
    copies.push_back(with_own(split(share, ','), own_recipient(index)));
  return copies;
}

BatchDescription describe_batch(KeyList key_list, const Owners& common, Packing packing) {
  v1::Batch batch;
  batch.set_quorum(common.quorum());
  batch.set_format(batch.quorum() > 0 ? batch_format : first_format);
  batch.set_command("keygen");
  for (const ParameterSet& set : key_list.sets) {
    batch.add_params(set.name);
    if (packing.packed)
      batch.add_part_sizes(part_size_for(set, packing.most_records.value_or(limits::records_in_part)));
  }
  batch.set_count(key_list.ids.size());
  batch.set_named_ids(key_list.ids.is_named());
  batch.set_ids_sha256(key_list.ids.digest());
  batch.set_rows_sha256(rows_digest(key_list));
  for (const std::string& fingerprint : common.fingerprints()) batch.add_recipients(fingerprint);
  if (const PassphraseKey* passphrase = common.passphrase()) batch.set_passphrase_id(passphrase->id_text());
  for (const Recipients& copy : common.copies) {
    if (common.shared()) batch.add_shares(joined(copy.fingerprints(), ","));
  }
  return {std::move(key_list), std::move(batch)};
}

void set_maker(v1::Batch& batch, const std::string& fingerprint) {
  if (fingerprint.empty()) return;
  batch.set_format(batch_format);
  batch.set_maker(fingerprint);
  batch.set_batch_id(to_hex(public_random(16)));
}

bool holds_batch(const Folder& folder) { return folder.has(batch_file); }

bool is_packed_batch(const Folder& folder) {
  require_batch(folder);
  return !read_batch_file(folder).part_sizes().empty();
}

v1::Batch read_batch_file(const Folder& folder) {
  const Path path = folder.path() / batch_file;
  const Bytes saved = read_file(path, limits::record_bytes);
  v1::Batch batch;
  try {
    parse_stored_json(saved, "batch description", batch_format, batch);
    if (batch.count() == 0 || batch.count() > limits::keys_in_batch)
      throw InputError("its count is 0 or past the limit");
    if (batch.params().empty() || (batch.params_size() > 1 && batch.rows_sha256().empty()))
      throw InputError("it does not say which set each key has");
    const auto fits = [](std::uint32_t size) { return size > 0 && size <= limits::records_in_part; };
    if (!batch.part_sizes().empty() &&
        (batch.part_sizes_size() != batch.params_size() || !std::ranges::all_of(batch.part_sizes(), fits)))
      throw InputError("its part sizes do not fit its sets, or are 0 or past the limit");
    if (!batch.passphrase_id().empty() &&
        std::ranges::count(batch.recipients(), passphrase_fingerprint(batch.passphrase_id())) == 0)
      throw InputError("it is damaged: its passphrase_id is not that of any of its recipients");
  } catch (const InputError& error) {
    throw InputError("cannot use " + shown(path) + ": " + error.what() + ". The keys do not depend on it",
                     Code::batch_damaged);
  }
  return batch;
}

std::optional<std::string> passphrase_id_of_batch(const Path& folder) {
  if (std::error_code unknown; !is_directory(folder, unknown)) return std::nullopt;
  const Folder opened = Folder::open(folder);
  return holds_batch(opened) ? std::optional(read_batch_file(opened).passphrase_id()) : std::nullopt;
}

void require_batch(const Folder& folder) {
  if (!holds_batch(folder))
    throw InputError(shown(folder.path()) + " is not a batch: it has no " + batch_file, Code::not_a_batch);
}

BatchDescription read_description(const Folder& folder) {
  require_batch(folder);
  v1::Batch batch = read_batch_file(folder);
  KeyList key_list = read_key_list(folder, batch);
  return {std::move(key_list), std::move(batch)};
}

void adopt_part_sizes(const Folder& folder, BatchDescription& wanted) {
  if (!wanted.parts.packed() || !holds_batch(folder)) return;
  const v1::Batch found = read_batch_file(folder);
  if (found.part_sizes_size() != wanted.batch.part_sizes_size()) return;
  *wanted.batch.mutable_part_sizes() = found.part_sizes();
  wanted.parts = Parts(wanted, found.part_sizes());
}

void require_claimable(const Folder& folder, const BatchDescription& wanted) {
  // `unpack` makes no keys, and compares each file that it meets with its own.
  const bool only_copies = wanted.batch.command() == "unpack";
  std::string in_the_way;
  if (!holds_batch(folder)) {
    folder.for_each_name([&](std::string_view name) {
      const bool is_key = name.ends_with(".key");
      const bool ours =
          (is_key || name.ends_with(".pub")) && wanted.ids.find(name.substr(0, name.size() - 4));
      if ((ours ? !only_copies : is_key) || part_named(name) || name == completion_file ||
          (is_statement_file(name) && !only_copies) || (name == ids_file && wanted.ids.is_named()))
        in_the_way = name;
    });
  }
  // Asked again, because those files may be the first of a process that has just claimed the folder.
  if (holds_batch(folder)) {
    require_same_batch(folder, read_batch_file(folder), wanted.batch);
  } else if (!in_the_way.empty()) {
    throw InputError(
        shown(folder.path()) + " has no " + batch_file + " but already holds " + in_quotes(in_the_way),
        Code::output_taken);
  }
}

v1::Batch claim(const Folder& folder, const BatchDescription& wanted) {
  const mode_t mode = wanted.batch.passphrase_id().empty() ? public_file_mode : private_file_mode;
  const bool is_new =
      !holds_batch(folder) && folder.publish(batch_file, as_bytes(to_json_line(wanted.batch)), mode);
  v1::Batch found = is_new ? wanted.batch : read_batch_file(folder);
  require_same_batch(folder, found, wanted.batch);
  // A killed run may have linked names that it never synced, and what follows builds on them.
  folder.sync();
  if (found.named_ids() && (folder.has(ids_file) || !publish_rows(folder, wanted)))
    read_key_list(folder, found);
  return found;
}

void release(const Folder& folder) {
  // In this order, since ids.txt without batch.json would be in the next batch's way.
  if (read_batch_file(folder).named_ids()) std::filesystem::remove(folder.path() / ids_file);
  std::filesystem::remove(folder.path() / batch_file);
  folder.sync();
}

}  // namespace hashgrove
