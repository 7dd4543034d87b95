#include "host/batch/unpack.hpp"

#include <map>
#include <set>

#include "host/batch/part_survey.hpp"
#include "host/batch/store.hpp"
#include "host/storage/record.hpp"
#include "host/util/text.hpp"
#include "host/util/unicode.hpp"

namespace hashgrove {
namespace {

/// By id, why a sound record may not be the key that was published for it.
using Doubts = std::map<std::string, std::string>;

constexpr std::string_view two_records = "its id has another record too; remove the wrong one";

/// Writes records in groups, and makes sure of those that were there before.
class Unpacker {
 public:
  Unpacker(const Folder& to, const UnpackObserver& observer, std::uint64_t total, const Doubts& doubts)
      : to_(to), observer_(observer), total_(total), doubts_(doubts) {}

  void add(const SurveyedKey& key) {
    if (key.state != KeyState::good && observer_.problem) observer_.problem(key);
    if (!key.record) return;
    const v1::KeyRecord& record = *key.record;
    // A part that comes alone is vouched for by no batch.
    if (const std::string wrong = what_is_wrong_with_id(record.id()); !wrong.empty()) {
      refuse(record, KeyState::foreign, "cannot use the id in " + key.source + ": " + wrong);
    } else if (const auto doubt = doubts_.find(record.id()); doubt != doubts_.end()) {
      refuse(record, KeyState::duplicate,
             "the key " + in_quotes(record.id()) + " is held back, since " + doubt->second);
    } else if (has_files(record)) {
      compare(record);
    } else {
      if (!group_.empty() && group_[0].shares_size() != record.shares_size()) flush();
      group_.push_back(record);
    }
    if (group_.size() == keys_per_sync) flush();
  }

  Stored finish() {
    flush();
    return stored_;
  }

 private:
  [[nodiscard]] bool has_files(const v1::KeyRecord& record) const {
    const auto has = [&](const std::string& stem) {
      return to_.has(stem + ".key") || to_.has(stem + ".pub");
    };
    bool found = has(record.id());
    for (int share = 0; share < record.shares_size(); ++share)
      found = found || has(share_folder_name(share) + "/" + record.id());
    return found;
  }

  void flush() {
    const std::vector<const v1::KeyRecord*> winners = store_keys(to_, group_);
    stored_.made += winners.size();
    for (const v1::KeyRecord& record : group_) {
      if (std::ranges::find(winners, &record) == winners.end()) {
        compare(record);
      } else if (observer_.written) {
        observer_.written(record);
      }
    }
    group_.clear();
    if (observer_.progress) observer_.progress(stored_.made + stored_.earlier, total_);
  }

  void compare(const v1::KeyRecord& record) {
    const Path key_path = to_.path() / (record.id() + ".key");
    const Path public_path = to_.path() / (record.id() + ".pub");
    const bool has_public_key = to_.has(public_path.filename());
    if (has_public_key && !holds_public_key(public_path, record)) {
      refuse(record, KeyState::foreign, shown(public_path) + " is there already, and is another key's");
      return;
    }
    // It may be signing elsewhere by now, and a second copy would come without its marker.
    if (!to_.has(key_path.filename())) {
      refuse(record, KeyState::taken_away,
             shown(key_path) +
                 " was taken away, and is not written again while its .pub file or a share is there");
      return;
    }
    try {
      std::error_code unknown;
      if (!is_regular_file(key_path, unknown) || read_record(key_path).checksum() != record.checksum()) {
        refuse(record, KeyState::foreign, shown(key_path) + " is there already, and is another key");
        return;
      }
    } catch (const InputError& error) {
      refuse(record, KeyState::damaged, error.what());
      return;
    }
    if (!has_public_key) {
      restore_shares(to_, record);
      restore_public_key(to_, record);
    }
    ++stored_.earlier;
  }

  void refuse(const v1::KeyRecord& record, KeyState state, const std::string& problem) const {
    if (observer_.problem) observer_.problem({record.id(), std::nullopt, state, problem});
  }

  const Folder& to_;
  const UnpackObserver& observer_;
  std::uint64_t total_;
  const Doubts& doubts_;
  std::vector<v1::KeyRecord> group_;
  Stored stored_;
};

[[noreturn]] void refuse_id(const Path& from, const std::string& id) {
  throw InputError(shown(from) + " has no key " + in_quotes(id) + "; 'hashgrove list' shows a batch's ids");
}

/// Loose keys among those of a batch would be strangers to it, or stand in for keys that it has yet to make.
void require_no_other_batch(const Folder& to) {
  if (holds_batch(to) && read_description(to).batch.command() != "unpack")
    throw InputError(shown(to.path()) + " holds a batch; choose another --out");
}

Doubts doubts_in(const Folder& folder, const BatchDescription& description, SurveyScope scope) {
  scope.needs_records = false;
  scope.with_strangers = true;
  Doubts doubts;
  std::uint32_t part = 0;
  const auto visit = [&](const SurveyedKey& key) {
    if (key.index) part = description.parts.part_at(description.parts.place_of(*key.index));
    if (key.state == KeyState::duplicate) doubts.emplace(key.duplicate_of, two_records);
    if (key.state != KeyState::receipt_wrong) return;
    for_each_key_of(description, part, [&](const SurveyedKey& own) {
      doubts.emplace(own.id, "its part does not match its receipt");
    });
  };
  survey(folder, description, visit, scope);
  return doubts;
}

Stored unpack_batch(const UnpackOrder& order, const UnpackObserver& observer) {
  const Folder from = Folder::open(order.from);
  const BatchDescription description = read_description(from);
  if (!description.parts.packed())
    throw InputError(shown(order.from) + " is not packed: its keys are files already");
  std::set<std::uint32_t> indices;
  std::set<std::uint32_t> parts;
  for (const std::string& id : order.ids) {
    std::optional<std::uint32_t> index = description.ids.find(id);
    if (!index) index = description.ids.find(composed(id));
    if (!index) refuse_id(order.from, id);
    indices.insert(*index);
    parts.insert(description.parts.part_at(description.parts.place_of(*index)));
  }

  const Folder to = Folder::create(order.to);
  require_no_other_batch(to);
  v1::Batch batch = description.batch;
  batch.set_command("unpack");
  batch.clear_part_sizes();
  batch.clear_request_id();
  const BatchDescription copy(description, batch);
  if (indices.empty() || holds_batch(to)) {
    require_claimable(to, copy);
    claim(to, copy);
  }

  SurveyScope scope;
  if (!parts.empty()) scope.covers = [&](std::uint32_t part) { return parts.contains(part); };
  const Doubts doubts = doubts_in(from, description, scope);
  Unpacker unpacker(to, observer, indices.empty() ? description.ids.size() : indices.size(), doubts);
  const auto visit = [&](const SurveyedKey& key) {
    const std::optional<std::uint32_t> index = key.index ? key.index : description.ids.find(key.id);
    const bool wanted =
        indices.empty() || key.state == KeyState::receipt_wrong || (index && indices.contains(*index));
    if (wanted && key.state != KeyState::receipt_missing) unpacker.add(key);
  };
  survey(from, description, visit, scope);
  const Stored stored = unpacker.finish();
  if (indices.empty() && stored.made + stored.earlier == description.ids.size()) to.remove_staged_files();
  return stored;
}

Stored unpack_file(const UnpackOrder& order, const UnpackObserver& observer) {
  std::error_code unknown;
  open_to_read(order.from);
  if (!is_regular_file(order.from, unknown))
    throw InputError(shown(order.from) + " is not a folder or a plain file");
  if (order.from.extension() == ".key")
    throw InputError(shown(order.from) + " is not packed: it is one key's file already");
  std::set<std::string> wanted;
  for (const std::string& id : order.ids) wanted.insert(composed(id));

  std::set<std::string> unseen = wanted;
  std::uint64_t records = 0;
  bool damaged = false;
  std::set<std::string> seen;
  Doubts doubts;
  for_each_record(order.from, [&](const SurveyedKey& key) {
    damaged = damaged || !key.record;
    if (key.record) ++records;
    if (key.record && !seen.insert(key.id).second) doubts.emplace(key.id, two_records);
    unseen.erase(composed(key.id));
  });
  if (records == 0) throw InputError(shown(order.from) + " is not a batch folder, and holds no key records");
  if (!unseen.empty() && !damaged) refuse_id(order.from, *unseen.begin());

  const Folder to = Folder::create(order.to);
  require_no_other_batch(to);
  Unpacker unpacker(to, observer, wanted.empty() ? records : wanted.size(), doubts);
  for_each_record(order.from, [&](const SurveyedKey& key) {
    if (wanted.empty() || (key.record ? wanted.contains(composed(key.id)) : !unseen.empty()))
      unpacker.add(key);
  });
  return unpacker.finish();
}

}  // namespace

Stored unpack(const UnpackOrder& order, const UnpackObserver& observer) {
  std::error_code unknown;
  return is_directory(order.from, unknown) ? unpack_batch(order, observer) : unpack_file(order, observer);
}

}  // namespace hashgrove
