// The packed form of a BatchStore.
#include <mutex>
#include <set>

#include "host/base/json_message.hpp"
#include "host/base/lines.hpp"
#include "host/base/text.hpp"
#include "host/batch/part_reader.hpp"
#include "host/batch/receipt.hpp"
#include "host/batch/store.hpp"

namespace hashgrove {
namespace {

/// Derives the receipt of a part that is in the folder, unless it has one. An InputError if the part is not
/// sound.
void restore_receipt(const Folder& folder, const BatchDescription& description, std::uint32_t part) {
  if (folder.has(receipt_file_name(part))) return;
  const PartContents contents = read_part(folder, description, part, [](const SurveyedKey& key) {
    if (key.state != Condition::good) throw InputError(key.problem);
  });
  if (contents.receipt) publish_receipt(folder, part, *contents.receipt);
}

void examine_part(const Folder& folder, const BatchDescription& description, std::uint32_t part,
                  bool needs_records, const SurveyVisitor& visit) {
  const Path path = folder.path() / part_file_name(part);
  if (!folder.has(part_file_name(part))) {
    const std::string cause = shown(path) + ", was taken away: only its receipt is left";
    for_each_key_of(description, part, [&](SurveyedKey& key) {
      key.state = Condition::taken_away;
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

  const auto [actual, all_good] = read_part(folder, description, part, visit);
  if (!actual || (for_this_part && receipt->records_sha256() == actual->records_sha256())) return;
  const std::string receipt_path = shown(folder.path() / name);
  if (!receipt && damage.empty()) {
    if (all_good)
      visit({name, std::nullopt, Condition::receipt_missing,
             receipt_path + " is missing; running " + printable(description.batch.command()) +
                 " again derives it"});
    return;
  }
  visit({name, std::nullopt, Condition::receipt_wrong,
         (damage.empty() ? receipt_path + " is for other keys than those in " + shown(path) : damage) +
             "; if the part is the right one, remove the receipt and run " +
             printable(description.batch.command()) + " again"});
}

struct EncodedRecord {
  std::string line;
  std::string checksum;
  std::string check_level;
  std::string public_key;
  // For a voucher.
  std::optional<Digest> leaf{};
  std::unique_ptr<v1::StatedKey> listed{};
};

/// By their places in the batch's line of keys.
using EncodedRecords = std::map<std::uint32_t, EncodedRecord>;

/// Streams records into a part's staged file, in the order of their ids.
class OpenPart {
 public:
  OpenPart(const Folder& folder, const BatchDescription& description, std::uint32_t part)
      : places_(description.parts.places(part)), file_(folder, part_file_name(part), private_file_mode) {}

  /// True for the call that makes it whole.
  bool add(EncodedRecords& records, const v1::KeyFacts& facts) {
    const std::scoped_lock lock(mutex_);
    early_.merge(records);
    merge_facts(stated_.facts, facts);
    std::string lines;
    while (auto next = early_.extract(places_.first + public_keys_.size())) {
      lines += next.mapped().line;
      receipt_.add(next.mapped().checksum, next.mapped().check_level);
      public_keys_.add(next.mapped().public_key);
      if (const std::optional<Digest>& leaf = next.mapped().leaf) stated_.leaves.push_back(*leaf);
      if (next.mapped().listed) stated_.listed.push_back(*next.mapped().listed);
    }
    file_digest_.add(as_bytes(lines));
    file_.append(as_bytes(lines));
    return public_keys_.size() == places_.size();
  }

  Stored publish(const Folder& folder, const BatchDescription& description, std::uint32_t part,
                 const KeyListener& published, const SignContent& sign) {
    file_.sync();
    const v1::Receipt receipt = receipt_.finish(description, part, to_hex(file_digest_.finish()));
    if (sign)
      leave_voucher(folder, description, {{part}, {receipt.records_sha256()}, std::move(stated_)}, sign);
    // As late as can be: only the receipt shows a part that was made and has been taken away.
    if (folder.has(receipt_file_name(part)) || !file_.link()) {
      restore_receipt(folder, description, part);
      return {.earlier = places_.size()};
    }
    publish_receipt(folder, part, receipt);

    v1::KeyRecord record;
    record.set_params(description.sets.at(description.parts.set_number(part)).name);
    for (std::uint32_t i = 0; published && i < places_.size(); ++i) {
      record.set_id(description.ids.at(description.parts.index_at(places_.first + i)));
      record.set_public_key(public_keys_.at(i));
      published(record);
    }
    return {.made = places_.size()};
  }

 private:
  Parts::Range places_;
  std::mutex mutex_;
  StagedFile file_;
  EncodedRecords early_;  // they wait for those before them
  TextList public_keys_;  // of the records that are written
  Sha256Hasher file_digest_;
  ReceiptMaker receipt_;
  StatedKeys stated_;
};

class PackedStore final : public BatchStore {
 public:
  PackedStore(const Folder& folder, const BatchDescription& description) : BatchStore(folder, &description) {}

  Stored add(std::span<const v1::KeyRecord> records, const KeyListener& published) override {
    std::map<std::uint32_t, EncodedRecords> by_part;
    std::map<std::uint32_t, v1::KeyFacts> facts;
    for (const v1::KeyRecord& record : records) {
      const std::optional<std::uint32_t> index = description().ids.find(record.id());
      if (!index) throw std::invalid_argument("the batch has no such id");
      const std::uint32_t place = description().parts.place_of(*index);
      const std::uint32_t part = description().parts.part_at(place);
      EncodedRecord& encoded = by_part[part][place];
      encoded = {to_json_line(record), record.checksum(), record.check(), record.public_key()};
      if (!signer()) continue;
      encoded.leaf = leaf_of(record);
      if (description().ids.size() <= most_keys_listed)
        encoded.listed = std::make_unique<v1::StatedKey>(stated_key(record));
      add_facts(facts[part], record);
    }
    Stored stored;
    for (auto& [part, encoded] : by_part) {
      OpenPart& target = open_part(part);
      if (!target.add(encoded, facts[part])) continue;
      stored += target.publish(folder(), description(), part, published, signer());
      const std::scoped_lock lock(mutex_);
      open_.erase(part);
    }
    return stored;
  }

  void repair(SurveyedKey& key) const override {
    const auto part = key.state == Condition::receipt_missing ? part_named(key.id) : std::nullopt;
    if (!part) return;
    restore_receipt(folder(), description(), *part);
    key.state = Condition::good;
  }

  [[nodiscard]] bool has_published(std::uint32_t part, const std::string& mark) const override {
    try {
      return read_receipt(folder(), part).records_sha256() == mark;
    } catch (const InputError&) {
      return false;
    }
  }

  [[nodiscard]] bool has_files_of(const SurveyedKey& key) const override {
    const std::uint32_t part = description().parts.part_of_index(key.index.value_or(0));
    return folder().has(part_file_name(part)) || folder().has(receipt_file_name(part));
  }

  [[nodiscard]] bool holds_copy_of(const SurveyedKey& key, const CopyComparison& how) override {
    const std::uint32_t part = description().parts.part_of_index(key.index.value_or(0));
    if (std::exchange(compared_part_, part) != part) compare_part(part, how.problem);
    if (!sound_ids_.contains(key.id)) return false;
    if (how.prepare) how.prepare(false);
    return true;
  }

 private:
  [[nodiscard]] std::optional<std::uint32_t> part_with_file(std::string_view name) const override {
    const std::optional<std::uint32_t> part = part_named(name);
    return part && *part < description().parts.count() ? part : std::nullopt;
  }

  void survey_part(std::uint32_t part, bool needs_records, const SurveyVisitor& visit) const override {
    examine_part(folder(), description(), part, needs_records, visit);
  }

  OpenPart& open_part(std::uint32_t part) {
    const std::scoped_lock lock(mutex_);
    return open_.try_emplace(part, folder(), description(), part).first->second;
  }

  void compare_part(std::uint32_t part, const SurveyVisitor& problem) {
    sound_ids_.clear();
    const std::string name = part_file_name(part);
    const auto note = [&](const SurveyedKey& key) {
      if (key.record) sound_ids_.insert(key.id);
      if (key.state != Condition::good) problem(key);
    };
    if (!folder().has(name)) {
      problem({name, std::nullopt, Condition::taken_away,
               shown(folder().path() / name) +
                   " was taken away, and is not written again while its receipt is there"});
    } else if (read_part(folder(), description(), part, note).all_good) {
      restore_receipt(folder(), description(), part);
    }
  }

  std::mutex mutex_;
  std::map<std::uint32_t, OpenPart> open_;
  std::optional<std::uint32_t> compared_part_;  // Copies come part by part.
  std::set<std::string> sound_ids_;             // in that one
};

}  // namespace

std::unique_ptr<BatchStore> BatchStore::packed(const Folder& folder, const BatchDescription& description) {
  return std::make_unique<PackedStore>(folder, description);
}

}  // namespace hashgrove
