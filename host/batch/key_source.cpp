#include "host/batch/key_source.hpp"

#include "hashgrove/limits.hpp"
#include "host/base/json_message.hpp"
#include "host/base/unicode.hpp"
#include "host/batch/stated_batch.hpp"
#include "host/keys/record.hpp"

namespace hashgrove {
namespace {

constexpr const char* two_records =
    "its id has another record too; a check of the batch says where. Remove the wrong one";

[[noreturn]] void refuse_id(const Path& source, const std::string& id) {
  throw InputError(shown(source) + " has no key " + in_quotes(id), Code::no_such_key, {{"id", id}});
}

/// A file that is named alone must be readable, and meant for a key.
SurveyedKey read_key_file(const Path& file, bool is_alone) {
  SurveyedKey key{file.stem(), std::nullopt, Condition::good};
  key.source = shown(file);
  const Bytes saved = is_alone ? read_file(file, limits::record_bytes) : Bytes();
  try {
    if (std::error_code unknown; !is_alone && !is_regular_file(file, unknown))
      throw InputError("it is not a file");
    key.record = parse_record(is_alone ? saved : read_file(file, limits::record_bytes));
    key.id = key.record->id();
  } catch (const InputError& error) {
    key.state = Condition::damaged;
    key.problem = "cannot use " + key.source + ": " + error.what();
    if (is_alone && dynamic_cast<const OtherKindOfFile*>(&error) != nullptr)
      throw InputError(key.problem, error);
  }
  return key;
}

}  // namespace

KeySource::KeySource(Path path, const std::vector<std::string>& ids, bool is_part) : path_(std::move(path)) {
  for (const std::string& id : ids) wanted_.insert(composed(id));
  if (std::error_code unknown; is_directory(path_, unknown)) {
    find_in_folder(ids);
  } else if (is_part ||
             (path_.extension() == ".jsonl" && is_regular_file(path_, unknown) && !is_empty(path_))) {
    is_part_ = true;
  } else {
    only_ = read_key_file(path_, true);
  }
  if (!description_) read_files();
}

void KeySource::find_in_folder(const std::vector<std::string>& ids) {
  const Folder& folder = folder_.emplace(Folder::open(path_));
  if (holds_batch(folder)) {
    const BatchDescription& description = description_.emplace(read_description(folder));
    for (const std::string& id : ids) {
      std::optional<std::uint32_t> index = description.ids.find(id);
      if (!index) index = description.ids.find(composed(id));
      if (!index) refuse_id(path_, id);
      wanted_parts_.insert(description.parts.part_of_index(*index));
    }
  } else {
    folder.for_each_name([&](std::string_view name) {
      if (name.ends_with(".key") && !name.starts_with('.') && is_wanted(Path(name).stem()))
        files_.push_back(path_ / name);
      if (part_named(name))
        throw InputError(shown(path_) + " has parts but no batch.json", Code::not_a_batch);
    });
    std::ranges::sort(files_);
  }
}

void KeySource::read_files() {
  std::set<std::string> unseen = wanted_;
  const std::set<std::string> wanted = std::exchange(wanted_, {});
  for_each([&](const SurveyedKey& key, const Path& /*file*/) {
    if (!key.record) last_problem_ = key.problem;
    if (!key.record || (!wanted.empty() && !wanted.contains(composed(key.id)))) return;
    if (ids_.contains(key.id)) doubts_.emplace(key.id, two_records);
    ids_.insert(key.id);
    unseen.erase(composed(key.id));
  });
  wanted_ = wanted;
  if (!unseen.empty() && last_problem_.empty()) refuse_id(path_, *unseen.begin());
  // A damaged record matters only if it may be one that is wanted.
  if (unseen.empty() && !wanted_.empty()) last_problem_.clear();
}

std::uint64_t KeySource::count() const {
  if (!wanted_.empty()) return wanted_.size();
  if (description_) return description_->ids.size();
  return is_part_ ? ids_.size() : std::max<std::size_t>(files_.size(), 1);
}

void KeySource::require_a_key() const {
  if (description_ || !ids_.empty()) return;
  if (is_part_ && wanted_.empty())
    throw InputError(shown(path_) + " is not a batch folder, and holds no key records");
  throw InputError(last_problem_.empty() ? shown(path_) + " holds no batch, and no .key file"
                                         : last_problem_);
}

bool KeySource::is_wanted(const std::string& id) const {
  return wanted_.empty() || wanted_.contains(composed(id));
}

SurveyScope KeySource::scope() const {
  if (wanted_.empty()) return {};
  return {.covers = [this](std::uint32_t part) { return wanted_parts_.contains(part); }};
}

void KeySource::for_each(const SourceVisitor& visit, bool needs_records) const {
  const auto if_wanted = [&](const SurveyedKey& key, const Path& file) {
    const bool may_hide_one =
        key.state == Condition::receipt_wrong || (!key.record && !last_problem_.empty());
    if (may_hide_one || is_wanted(key.id)) visit(key, file);
  };
  if (folder_ && description_) {
    const Parts& parts = description_->parts;
    SurveyScope within = scope();
    within.needs_records = needs_records;
    const auto with_file = [&](const SurveyedKey& key) {
      if_wanted(key, path_ / (parts.packed() && key.index ? part_file_name(parts.part_of_index(*key.index))
                                                          : key.id + ".key"));
    };
    BatchStore::open(*folder_, *description_)->survey(with_file, within);
  }
  if (is_part_) for_each_record(path_, [&](const SurveyedKey& key) { if_wanted(key, path_); });
  if (only_) if_wanted(*only_, path_);
  for (const Path& file : files_) if_wanted(read_key_file(file, false), file);
}

void KeySource::find_doubts() const {
  if (!folder_ || !description_) return;
  SurveyScope within = scope();
  within.needs_records = false;
  within.with_strangers = true;
  std::uint32_t part = 0;
  const auto visit = [&](const SurveyedKey& key) {
    if (key.index) part = description_->parts.part_of_index(*key.index);
    if (key.state == Condition::duplicate) doubts_.emplace(key.duplicate_of, two_records);
    if (key.state != Condition::receipt_wrong) return;
    for_each_key_of(*description_, part, [&](const SurveyedKey& own) {
      doubts_.emplace(own.id, "its part does not match its receipt");
    });
  };
  BatchStore::open(*folder_, *description_)->survey(visit, within);
}

void KeySource::for_each_sound(const SourceVisitor& visit, const SurveyVisitor& problem) const {
  find_doubts();
  StatedBatch stated(folder_ ? path_ : folder_holding(path_));
  for_each([&](const SurveyedKey& key, const Path& file) {
    if (key.state != Condition::good) problem(key);
    if (!key.record) return;
    // A record that comes alone is vouched for by no batch.
    if (const std::string wrong = what_is_wrong_with_id(key.id); !wrong.empty()) {
      problem(
          {key.id, std::nullopt, Condition::foreign, "cannot use the id in " + key.source + ": " + wrong});
    } else if (const auto doubt = doubts_.find(key.id); doubt != doubts_.end()) {
      problem({key.id, std::nullopt, Condition::duplicate,
               "the key " + in_quotes(key.id) + " is held back, since " + doubt->second});
    } else if (const std::string cause = stated.contradiction(*key.record, file); !cause.empty()) {
      problem({key.id, std::nullopt, Condition::not_in_statement, cause});
    } else {
      visit(key, file);
    }
  });
}

std::vector<std::string> KeySource::ids_in_part_of(const SurveyedKey& key) const {
  std::vector<std::string> ids(ids_.begin(), ids_.end());
  if (description_ && key.index) {
    for_each_key_of(*description_, description_->parts.part_of_index(*key.index),
                    [&](const SurveyedKey& own) { ids.push_back(own.id); });
  }
  std::erase_if(ids, [&](const std::string& id) { return doubts_.contains(id) || !is_wanted(id); });
  return ids;
}

StoredKey find_key(const Path& path, const std::optional<std::string>& id) {
  if (std::error_code unknown; !id && is_directory(path, unknown))
    throw InputError(shown(path) + " is a folder, not one key", Code::id_needed);
  if (!id) {
    StoredKey alone(path);
    if (const std::string cause = StatedBatch(folder_holding(path)).contradiction(alone.record(), path);
        !cause.empty())
      throw InputError(cause);
    return alone;
  }
  std::optional<StoredKey> found;
  std::string problem;
  KeySource(path, {*id})
      .for_each_sound(
          [&](const SurveyedKey& key, const Path& file) {
            if (key.record) found.emplace(file, *key.record);
          },
          [&](const SurveyedKey& key) {
            // A file that can be derived again casts no doubt on the key.
            if (key.state != Condition::public_key_missing && key.state != Condition::receipt_missing)
              problem = key.problem;
          });
  if (!found || !problem.empty()) throw InputError(problem);
  return *found;
}

}  // namespace hashgrove
