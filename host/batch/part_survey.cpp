#include "host/batch/part_survey.hpp"

#include <map>

#include "host/batch/receipt.hpp"
#include "host/formats/record.hpp"
#include "host/limits.hpp"
#include "host/storage/lines.hpp"
#include "host/util/text.hpp"

namespace hashgrove {
namespace {

SurveyedKey parse_line(std::string_view line, const Path& path, std::string source) {
  SurveyedKey key{path.filename(), std::nullopt, KeyState::good};
  key.source = std::move(source);
  try {
    if (line.size() > limits::record_bytes)
      throw InputError("it is longer than the limit of " + counted(limits::record_bytes, "byte"));
    key.record = parse_record(as_bytes(line));
    key.id = key.record->id();
    key.check_level = key.record->check();
  } catch (const InputError& error) {
    key.state = KeyState::damaged;
    key.problem = "cannot use " + key.source + ": " + error.what();
  }
  return key;
}

/// Matches a part's lines with its ids.
class PartReader {
 public:
  PartReader(const BatchDescription& description, std::uint32_t part, const SurveyVisitor& visit)
      : description_(description),
        places_(description.parts.places(part)),
        visit_(visit),
        found_(places_.size()) {}

  void add(SurveyedKey key) {
    if (!key.record) {
      hold(std::move(key), next_);
      return;
    }
    const v1::KeyRecord& record = *key.record;
    const std::optional<std::uint32_t> index = description_.ids.find(record.id());
    const std::uint32_t slot = index ? description_.parts.place_of(*index) - places_.first : places_.size();
    if (!index || slot >= places_.size() || !found_[slot].checksum.empty()) {
      report(misplaced(record, key.source, description_));
    } else if (!why_foreign(record, description_, *index).empty()) {
      hold(misplaced(record, key.source, description_), slot);
    } else {
      found_[slot] = {record.checksum(), record.check()};
      next_ = slot + 1;
      key.index = index;
      visit_(key);
    }
  }

  /// Reports the ids that have no good line. Returns whether all was good.
  bool finish(const Path& path) {
    for (std::uint32_t slot = 0; slot < places_.size(); ++slot) {
      if (!found_[slot].checksum.empty()) continue;
      const std::uint32_t index = description_.parts.index_at(places_.first + slot);
      const std::string id = description_.ids.at(index);
      if (const auto bad = held_.extract(slot)) {
        report({id, index, bad.mapped().state,
                bad.mapped().problem + " (in the place of " + in_quotes(id) + ")"});
      } else {
        report({id, index, KeyState::missing_from_part,
                shown(path) + " has lost the record of " + in_quotes(id) + "; restore it from a backup"});
      }
    }
    for (const auto& [slot, key] : held_) report(key);
    return all_good_;
  }

  [[nodiscard]] bool has_every_key() const {
    return std::ranges::none_of(found_, [](const Found& record) { return record.checksum.empty(); });
  }

  [[nodiscard]] ReceiptMaker receipt() const {
    ReceiptMaker maker;
    for (const Found& record : found_) maker.add(record.checksum, record.check_level);
    return maker;
  }

 private:
  struct Found {
    std::string checksum;
    std::string check_level;
  };

  /// A bad line is laid to the id in whose place it stands, unless a good one turns up for that.
  void hold(SurveyedKey key, std::uint32_t slot) {
    next_ = std::min(slot + 1, places_.size());
    if (slot >= places_.size() || held_.contains(slot)) {
      report(key);
    } else {
      held_.emplace(slot, std::move(key));
    }
  }

  void report(const SurveyedKey& key) {
    all_good_ = false;
    visit_(key);
  }

  const BatchDescription& description_;
  Parts::Range places_;
  const SurveyVisitor& visit_;
  std::vector<Found> found_;
  std::map<std::uint32_t, SurveyedKey> held_;
  std::uint32_t next_ = 0;
  bool all_good_ = true;
};

struct PartContents {
  std::optional<v1::Receipt> receipt;  // if every id has a good line
  bool all_good;                       // and there is no other line
};

PartContents contents_of(const Folder& folder, const BatchDescription& description, std::uint32_t part,
                         const SurveyVisitor& visit) {
  const Path path = folder.path() / part_file_name(part);
  PartReader reader(description, part, visit);
  std::error_code unknown;
  if (is_regular_file(path, unknown)) for_each_record(path, [&](const SurveyedKey& key) { reader.add(key); });
  const bool all_good = reader.finish(path);
  if (!reader.has_every_key()) return {std::nullopt, false};
  return {reader.receipt().finish(description, part, sha256_of_file(path)), all_good};
}

}  // namespace

void for_each_record(const Path& path, const SurveyVisitor& visit) {
  if (path.extension() != ".key") {
    const std::string of_file = " of " + shown(path);
    for_each_line(path, limits::record_bytes, [&](std::string_view line, std::uint64_t number) {
      visit(parse_line(line, path, "line " + std::to_string(number) + of_file));
    });
    return;
  }
  Bytes saved(limits::record_bytes + 1);
  saved.resize(read_some(open_to_read(path), saved, path));
  visit(parse_line(as_text(saved), path, shown(path)));
}

void for_each_key_of(const BatchDescription& description, std::uint32_t part,
                     const std::function<void(SurveyedKey&)>& visit) {
  const Parts::Range places = description.parts.places(part);
  for (std::uint32_t place = places.first; place < places.end; ++place) {
    const std::uint32_t index = description.parts.index_at(place);
    SurveyedKey key{description.ids.at(index), index, KeyState::good};
    visit(key);
  }
}

std::optional<v1::Receipt> read_part(const Folder& folder, const BatchDescription& description,
                                     std::uint32_t part, const SurveyVisitor& visit) {
  PartContents contents = contents_of(folder, description, part, visit);
  return contents.all_good ? std::move(contents.receipt) : std::nullopt;
}

void survey_part(const Folder& folder, const BatchDescription& description, std::uint32_t part,
                 bool needs_records, const SurveyVisitor& visit) {
  const Path path = folder.path() / part_file_name(part);
  if (!folder.has(part_file_name(part))) {
    const std::string cause = shown(path) + ", was taken away: only its receipt is left";
    for_each_key_of(description, part, [&](SurveyedKey& key) {
      key.state = KeyState::taken_away;
      key.problem = "the part of " + in_quotes(key.id) + ", " + cause;
      visit(key);
    });
    return;
  }

  const std::string name = receipt_file_name(part);
  std::optional<v1::Receipt> receipt;
  std::string damage;
  try {
    if (folder.has(name)) receipt = read_receipt(folder, part);
  } catch (const InputError& error) {
    damage = error.what();
  }
  const bool for_this_part = receipt && receipt->order_sha256() == order_digest(description, part);
  std::error_code unknown;
  if (!needs_records && for_this_part && is_regular_file(path, unknown) &&
      receipt->file_sha256() == sha256_of_file(path)) {
    for_each_key_of(description, part, [&](SurveyedKey& key) {
      key.check_level = receipt->check();
      visit(key);
    });
    return;
  }

  const auto [actual, all_good] = contents_of(folder, description, part, visit);
  if (!actual || (for_this_part && receipt->records_sha256() == actual->records_sha256())) return;
  const std::string receipt_path = shown(folder.path() / name);
  if (!receipt && damage.empty()) {
    if (all_good)
      visit({name, std::nullopt, KeyState::receipt_missing,
             receipt_path + " is missing; running " + printable(description.batch.command()) +
                 " again derives it"});
    return;
  }
  visit({name, std::nullopt, KeyState::receipt_wrong,
         (damage.empty() ? receipt_path + " is for other keys than those in " + shown(path) : damage) +
             "; if the part is the right one, remove the receipt and run " +
             printable(description.batch.command()) + " again"});
}

}  // namespace hashgrove
