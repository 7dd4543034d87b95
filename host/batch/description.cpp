#include "host/batch/description.hpp"

#include <algorithm>
#include <ranges>

#include "host/limits.hpp"
#include "host/storage/json_message.hpp"
#include "host/util/text.hpp"
#include "host/version.hpp"
#include "kernels/errors.hpp"

namespace hashgrove {
namespace {

constexpr const char* batch_file = "batch.json";
constexpr const char* ids_file = "ids.txt";

v1::Batch read_batch_file(const Folder& folder) {
  const Path path = folder.path() / batch_file;
  const Bytes saved = read_file(path, limits::record_bytes);
  v1::Batch batch;
  try {
    parse_stored_json(saved, "batch description", batch_format, batch);
    if (batch.count() == 0 || batch.count() > limits::keys_in_batch)
      throw InputError("its count is 0 or past the limit");
    if (batch.params_size() != 1 || batch.part_size() != 0)
      throw InputError("this version reads only unpacked batches of one parameter set");
  } catch (const InputError& error) {
    throw InputError("cannot use " + shown(path) + ": " + error.what() +
                     ". The keys do not depend on it, and 'hashgrove check' takes each .key file alone");
  }
  return batch;
}

IdList read_ids(const Folder& folder, const v1::Batch& batch) {
  const Path path = folder.path() / (batch.named_ids() ? ids_file : batch_file);
  if (batch.named_ids() && !folder.has(ids_file)) {
    throw InputError(shown(path) + " is missing; running the batch's command again restores it");
  }
  std::vector<std::string> names;
  if (batch.named_ids()) {
    // Twice the bytes, for UTF-16.
    const auto text = plain_text<Bytes>(read_file(path, 2 * (batch.count() + 1) * (limits::id_bytes + 2)));
    for (const auto line : std::views::split(as_text(text), '\n')) {
      const std::string_view id = trimmed({line.begin(), line.end()});
      if (!id.empty() && names.size() <= batch.count()) names.emplace_back(id);
    }
  }
  try {
    IdList ids = batch.named_ids() ? IdList::named(std::move(names)) : IdList::numbered(batch.count());
    if (ids.size() != batch.count() || ids.digest() != batch.ids_sha256())
      throw InputError("its ids do not have the batch's digest");
    return ids;
  } catch (const InputError& error) {
    throw InputError(shown(path) + " is damaged: " + error.what() +
                     ". A damaged ids.txt can be removed, and the batch's command restores it");
  }
}

/// Empty if they agree.
std::string difference(const v1::Batch& found, const v1::Batch& wanted) {
  const auto list = [](const auto& texts) {
    return printable(joined({texts.begin(), texts.end()}, " and "));
  };
  if (found.command() != wanted.command()) return "it belongs to the command " + in_quotes(found.command());
  if (!std::ranges::equal(found.params(), wanted.params()))
    return "its keys are " + list(found.params()) + ", not " + list(wanted.params());
  if (found.count() != wanted.count())
    return "it has " + counted(found.count(), "key") + ", not " + std::to_string(wanted.count());
  if (found.ids_sha256() != wanted.ids_sha256()) return "its keys have other ids";
  if (!std::ranges::equal(found.recipients(), wanted.recipients())) {
    return "its recipients are " + list(found.recipients()) + ", not " + list(wanted.recipients());
  }
  if (found.shares_size() != wanted.shares_size()) {
    return "its keys have " + counted(static_cast<std::uint64_t>(found.shares_size()), "share") + ", not " +
           std::to_string(wanted.shares_size());
  }
  if (!std::ranges::equal(found.shares(), wanted.shares()))
    return "its shares go to the recipients in another order";
  if (found.part_size() != wanted.part_size()) return "its keys are packed differently";
  return "";
}

void require_same_batch(const Folder& folder, const v1::Batch& found, const v1::Batch& wanted) {
  const std::string differs = difference(found, wanted);
  if (differs.empty()) return;
  throw InputError(shown(folder.path()) + " holds a different batch: " + differs +
                   ". Repeat the command that began it, or choose another --out");
}

}  // namespace

BatchDescription describe_batch(const ParameterSet& set, IdList ids, const Owners& owners) {
  v1::Batch batch;
  batch.set_format(batch_format);
  batch.set_command("keygen");
  batch.add_params(set.name);
  batch.set_count(ids.size());
  batch.set_named_ids(ids.is_named());
  batch.set_ids_sha256(ids.digest());
  for (const std::string& fingerprint : owners.fingerprints()) batch.add_recipients(fingerprint);
  for (const Recipients& copy : owners.copies) {
    if (owners.shared()) batch.add_shares(joined(copy.fingerprints(), ","));
  }
  return {std::move(batch), std::move(ids)};
}

bool holds_batch(const Folder& folder) { return folder.has(batch_file); }

BatchDescription read_description(const Folder& folder) {
  if (!holds_batch(folder)) {
    throw InputError(shown(folder.path()) + " is not a batch: it has no " + batch_file +
                     ". 'hashgrove inspect' and 'hashgrove check' take single .key files");
  }
  v1::Batch batch = read_batch_file(folder);
  IdList ids = read_ids(folder, batch);
  return {std::move(batch), std::move(ids)};
}

void require_claimable(const Folder& folder, const BatchDescription& wanted) {
  std::string in_the_way;
  if (!holds_batch(folder)) {
    folder.for_each_name([&](std::string_view name) {
      const bool our_public_key = name.ends_with(".pub") && wanted.ids.find(name.substr(0, name.size() - 4));
      if (name.ends_with(".key") || our_public_key || (name == ids_file && wanted.ids.is_named()))
        in_the_way = name;
    });
  }
  // Asked again, because those files may be the first of a process that has just claimed the folder.
  if (holds_batch(folder)) {
    require_same_batch(folder, read_batch_file(folder), wanted.batch);
  } else if (!in_the_way.empty()) {
    throw InputError(shown(folder.path()) + " has no " + batch_file + " but already holds " +
                     in_quotes(in_the_way) + "; choose another --out");
  }
}

v1::Batch claim(const Folder& folder, const BatchDescription& wanted) {
  const bool is_new = !holds_batch(folder) &&
                      folder.publish(batch_file, as_bytes(to_json_line(wanted.batch)), public_file_mode);
  v1::Batch found = is_new ? wanted.batch : read_batch_file(folder);
  require_same_batch(folder, found, wanted.batch);
  // A killed run may have linked names that it never synced, and what follows builds on them.
  folder.sync();
  if (!found.named_ids()) return found;

  std::string list;
  for (std::uint32_t index = 0; index < wanted.ids.size(); ++index)
    list.append(wanted.ids.at(index)).append("\n");
  if (folder.has(ids_file) || !folder.publish(ids_file, as_bytes(list), public_file_mode))
    read_ids(folder, found);
  return found;
}

void release(const Folder& folder) {
  // In this order, since ids.txt without batch.json would be in the next batch's way.
  if (read_batch_file(folder).named_ids()) std::filesystem::remove(folder.path() / ids_file);
  std::filesystem::remove(folder.path() / batch_file);
  folder.sync();
}

}  // namespace hashgrove
