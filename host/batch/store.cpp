#include "host/batch/store.hpp"

#include <unistd.h>

#include "host/base/text.hpp"
#include "host/batch/history.hpp"
#include "host/keys/record.hpp"

namespace hashgrove {
namespace {

bool is_named_as_keys(std::string_view name) {
  return (name.ends_with(".key") && !name.starts_with('.')) ||
         (name.starts_with("part-") && name.ends_with(".jsonl"));
}

/// Manifests and lists are JSON Lines too, may be large, and are welcome in the folder.
bool is_renamed_part(const Path& path) {
  constexpr std::string_view start_of_a_record = R"({"format":)";
  std::error_code unknown;
  if (!is_regular_file(path, unknown) || access(path.c_str(), R_OK) != 0) return false;
  Bytes start(start_of_a_record.size());
  read_some(open_to_read(path), start, path);
  return as_text(start) == start_of_a_record;
}

void survey_stranger(const Path& path, const BatchDescription& description, const SurveyVisitor& visit) {
  std::error_code unknown;
  const bool readable = is_regular_file(path, unknown) && access(path.c_str(), R_OK) == 0;
  bool reported = false;
  const auto report = [&](const SurveyedKey& key) {
    if (!key.record) return;
    SurveyedKey finding = misplaced(*key.record, key.source, description);
    if (path.extension() == ".key") finding.id = path.stem();
    visit(finding);
    reported = true;
  };
  if (readable) for_each_record(path, report);
  if (reported || !is_named_as_keys(path.filename().native())) return;
  visit({path.extension() == ".key" ? path.stem() : path.filename(), std::nullopt, Condition::foreign,
         shown(path) + " is not this batch's: the batch has no such file"});
}

}  // namespace

KeyListener key_listener(const Events& events) {
  if (!events.on_key) return {};
  return [&events](const v1::KeyRecord& record) { events.on_key(info_of(record)); };
}

std::unique_ptr<BatchStore> BatchStore::open(const Folder& folder, const BatchDescription& description,
                                             SignContent sign) {
  std::unique_ptr<BatchStore> store =
      description.parts.packed() ? packed(folder, description) : loose(folder, &description);
  store->sign_ = std::move(sign);
  return store;
}

std::unique_ptr<BatchStore> BatchStore::for_single_keys(const Folder& folder) {
  return loose(folder, nullptr);
}

/// Which parts have a file, and the key files that belong to none.
struct BatchStore::Listing {
  std::vector<bool> has_a_file;
  std::vector<std::string> strangers;
};

BatchStore::Listing BatchStore::list_files() const {
  Listing listing{std::vector<bool>(description().parts.count()), {}};
  folder_.for_each_name([&](std::string_view name) {
    if (const auto part = part_with_file(name)) {
      listing.has_a_file[*part] = true;
    } else if (is_named_as_keys(name) || (name.ends_with(".jsonl") && !name.starts_with('.') &&
                                          is_renamed_part(folder_.path() / name))) {
      listing.strangers.emplace_back(name);
    }
  });
  std::ranges::sort(listing.strangers);
  // A share that outlives its key also keeps the id from getting a second one.
  for (int share = 0; share < description().batch.shares_size(); ++share) {
    if (!folder_.has(share_folder_name(share))) continue;
    Folder::open(folder_.path() / share_folder_name(share)).for_each_name([&](std::string_view name) {
      if (const auto part = part_with_file(name)) listing.has_a_file[*part] = true;
    });
  }
  return listing;
}

void BatchStore::survey(const SurveyVisitor& visit, const SurveyScope& scope) const {
  // Before the listing, since another process may complete the batch at any moment.
  const bool all_were_made = !scope.can_fetch_again && was_complete(folder_);
  const Listing listing = list_files();
  const Parts& parts = description().parts;
  for (std::uint32_t turn = 0; turn < parts.count(); ++turn) {
    const std::uint32_t part = parts.packed() ? turn : parts.place_of(turn);
    if (scope.covers && !scope.covers(part)) continue;
    if (listing.has_a_file[part]) {
      survey_part(part, scope.needs_records, visit);
      continue;
    }
    for_each_key_of(description(), part, [&](SurveyedKey& key) {
      key.state = all_were_made ? Condition::taken_away : Condition::missing;
      key.problem = "'" + key.id +
                    (all_were_made ? "' was taken away after the batch was complete" : "' has not been made");
      visit(key);
    });
  }
  if (scope.covers && !scope.with_strangers) return;
  for (const std::string& name : listing.strangers)
    survey_stranger(folder_.path() / name, description(), visit);
}

std::vector<bool> BatchStore::parts_once_made() const {
  return was_complete(folder_) ? std::vector<bool>(description().parts.count(), true)
                               : list_files().has_a_file;
}

std::uint64_t BatchStore::keys_made_by_name() const {
  if (was_complete(folder_)) return description().ids.size();
  std::uint64_t keys = 0;
  std::vector<bool> seen(description().parts.count());
  folder_.for_each_name([&](std::string_view name) {
    const auto part =
        name.ends_with(".pub") || name.ends_with(".receipt") ? part_with_file(name) : std::nullopt;
    if (!part || seen[*part]) return;
    seen[*part] = true;
    keys += description().parts.places(*part).size();
  });
  return keys;
}

}  // namespace hashgrove
