#include "host/batch/store.hpp"

#include <algorithm>
#include <deque>

#include "host/formats/record.hpp"
#include "host/storage/json_message.hpp"
#include "host/util/text.hpp"

namespace hashgrove {
namespace {

/// Each share's folder is filled as a batch's is, from records that are durable.
void store_shares(const Folder& folder, const std::vector<const v1::KeyRecord*>& keys) {
  for (int share = 0; !keys.empty() && share < keys[0]->shares_size(); ++share) {
    std::vector<v1::KeyRecord> records;
    records.reserve(keys.size());
    for (const v1::KeyRecord* key : keys) records.push_back(share_record(*key, share));
    store_keys(Folder::create(folder.path() / share_folder_name(share)), records);
  }
}

void store_group(const Folder& folder, std::span<const v1::KeyRecord> records,
                 std::vector<const v1::KeyRecord*>& published) {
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
      published.push_back(&records[i]);
    } else if (!folder.has(id + ".pub")) {
      const v1::KeyRecord winner = read_record(folder.path() / (id + ".key"));
      restore_shares(folder, winner);
      restore_public_key(folder, winner);
    }
  }
  keys.clear();
  public_keys.clear();
  folder.sync();
}

}  // namespace

std::vector<const v1::KeyRecord*> store_keys(const Folder& folder, std::span<const v1::KeyRecord> records) {
  std::vector<const v1::KeyRecord*> published;
  const std::size_t group =
      !records.empty() && records[0].shares_size() > 0 ? keys_per_sync / 2 : keys_per_sync;
  for (std::size_t first = 0; first < records.size(); first += group)
    store_group(folder, records.subspan(first, std::min(group, records.size() - first)), published);
  return published;
}

Stored store_unpacked(const Folder& folder, std::span<const v1::KeyRecord> records,
                      const KeyListener& published) {
  const std::vector<const v1::KeyRecord*> winners = store_keys(folder, records);
  for (const v1::KeyRecord* record : winners) {
    if (published) published(*record);
  }
  return {.made = winners.size(), .earlier = records.size() - winners.size()};
}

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

void restore_public_key(const Folder& folder, const v1::KeyRecord& record) {
  StagedFile file(folder, record.id() + ".pub", as_bytes(public_key_pem(record)), public_file_mode);
  // The record may have been linked a moment ago, by a process that has not synced it yet.
  folder.sync();
  std::ignore = file.link();
  folder.sync();
}

}  // namespace hashgrove
