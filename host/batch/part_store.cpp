#include "host/batch/part_store.hpp"

#include "host/batch/part_survey.hpp"
#include "host/batch/receipt.hpp"
#include "host/storage/json_message.hpp"
#include "host/util/text.hpp"

namespace hashgrove {

struct EncodedRecord {  // NOLINT(misc-use-internal-linkage): a member of PartStore holds it
  std::string line;
  std::string checksum;
  std::string check_level;
  std::string public_key;
};

/// By their places in the batch's line of keys.
using EncodedRecords = std::map<std::uint32_t, EncodedRecord>;

class PartStore::OpenPart {
 public:
  OpenPart(const PartStore& store, std::uint32_t part)
      : store_(store),
        part_(part),
        places_(store.description_.parts.places(part)),
        file_(store.folder_, part_file_name(part), private_file_mode) {}

  /// True for the call that makes it whole.
  bool add(EncodedRecords& records) {
    const std::scoped_lock lock(mutex_);
    early_.merge(records);
    std::string lines;
    while (auto next = early_.extract(places_.first + public_keys_.size())) {
      lines += next.mapped().line;
      receipt_.add(next.mapped().checksum, next.mapped().check_level);
      public_keys_.add(next.mapped().public_key);
    }
    file_digest_.add(as_bytes(lines));
    file_.append(as_bytes(lines));
    return public_keys_.size() == places_.size();
  }

  Stored publish() {
    const Folder& folder = store_.folder_;
    const BatchDescription& description = store_.description_;
    file_.sync();
    // As late as can be: only the receipt shows a part that was made and has been taken away.
    if (folder.has(receipt_file_name(part_)) || !file_.link()) {
      restore_receipt(folder, description, part_);
      return {.earlier = places_.size()};
    }
    publish_receipt(folder, part_, receipt_.finish(description, part_, to_hex(file_digest_.finish())));

    v1::KeyRecord record;
    record.set_params(description.sets.at(description.parts.set_number(part_)).name);
    for (std::uint32_t i = 0; store_.published_ && i < places_.size(); ++i) {
      record.set_id(description.ids.at(description.parts.index_at(places_.first + i)));
      record.set_public_key(public_keys_.at(i));
      store_.published_(record);
    }
    return {.made = places_.size()};
  }

 private:
  const PartStore& store_;
  std::uint32_t part_;
  Parts::Range places_;

  std::mutex mutex_;
  StagedFile file_;
  EncodedRecords early_;  // they wait for those before them
  TextList public_keys_;  // of the records that are written
  Sha256Hasher file_digest_;
  ReceiptMaker receipt_;
};

PartStore::PartStore(const Folder& folder, const BatchDescription& description, KeyListener published)
    : folder_(folder), description_(description), published_(std::move(published)) {}

PartStore::~PartStore() = default;

std::shared_ptr<PartStore::OpenPart> PartStore::open(std::uint32_t part) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<OpenPart>& entry = open_[part];
  if (!entry) entry = std::make_shared<OpenPart>(*this, part);
  return entry;
}

Stored PartStore::add(std::span<const v1::KeyRecord> records) {
  std::map<std::uint32_t, EncodedRecords> by_part;
  for (const v1::KeyRecord& record : records) {
    const std::optional<std::uint32_t> index = description_.ids.find(record.id());
    if (!index) throw std::invalid_argument("the batch has no such id");
    const std::uint32_t place = description_.parts.place_of(*index);
    by_part[description_.parts.part_at(place)][place] = {to_json_line(record), record.checksum(),
                                                         record.check(), record.public_key()};
  }

  Stored stored;
  for (auto& [part, encoded] : by_part) {
    const std::shared_ptr<OpenPart> target = open(part);
    if (!target->add(encoded)) continue;
    stored += target->publish();
    const std::scoped_lock lock(mutex_);
    open_.erase(part);
  }
  return stored;
}

bool PartStore::was_made_elsewhere(std::uint32_t part) const { return folder_.has(receipt_file_name(part)); }

void restore_receipt(const Folder& folder, const BatchDescription& description, std::uint32_t part) {
  if (folder.has(receipt_file_name(part))) return;
  const std::optional<v1::Receipt> receipt = read_part(folder, description, part, [](const SurveyedKey& key) {
    if (key.state != KeyState::good) throw InputError(key.problem);
  });
  if (receipt) publish_receipt(folder, part, *receipt);
}

}  // namespace hashgrove
