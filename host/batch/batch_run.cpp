#include "host/batch/batch_run.hpp"

#include <algorithm>

#include "host/batch/store.hpp"
#include "host/keygen/generate.hpp"
#include "host/storage/record.hpp"
#include "host/util/text.hpp"
#include "kernels/errors.hpp"

namespace hashgrove {

BatchRun::BatchRun(const Folder& folder, const ParameterSet& set, IdList ids, const Owners& owners,
                   const std::function<void(const SurveyedKey&)>& report, std::optional<unsigned> cache_level)
    : BatchRun(folder, set, describe_batch(set, std::move(ids), owners), owners, report, cache_level) {}

BatchRun::BatchRun(const Folder& folder, const ParameterSet& set, BatchDescription wanted,
                   const Owners& owners, const std::function<void(const SurveyedKey&)>& report,
                   std::optional<unsigned> cache_level)
    : folder_(folder),
      set_(set),
      owners_(owners),
      cache_level_(cache_level.value_or(choose_cache_level(set, std::nullopt, owners))),
      description_(std::move(wanted)) {
  require_claimable(folder, description_);
  // Before the claim, so that the user can try a smaller batch in the same folder.
  if (!holds_batch(folder)) require_room(description_.ids.size());
  description_.batch = claim(folder, description_);

  survey(folder, description_, [&](SurveyedKey key) {
    if (key.state == KeyState::missing && key.index) {
      to_make_.push_back(*key.index);
      return;
    }
    if (key.state == KeyState::public_key_missing && key.record) {
      key.shares_restored = restore_shares(folder, *key.record);
      restore_public_key(folder, *key.record);
      key.state = KeyState::good;
      key.problem.clear();
    }
    if (key.index) ++(key.state == KeyState::good ? tally_.earlier : tally_.unsound);
    if (report) report(key);
  });
  tally_.missing = to_make_.size();
  if (tally_.missing > 0) require_room(tally_.missing);
}

void BatchRun::require_room(std::uint64_t keys) const {
  folder_.require_writable();
  const std::optional<FreeSpace> space = folder_.free_space();
  if (!space) return;
  const auto blocks = [&](std::uint64_t bytes) {
    return (bytes + space->block_bytes - 1) / space->block_bytes;
  };
  std::uint64_t sealed = 0;
  for (const Recipients& copy : owners_.copies) sealed += sealed_bytes(set_, cache_level_, copy);
  // A share is stored twice: in the key's record, and in its own.
  if (owners_.shared()) sealed *= 2;
  const std::uint64_t records = owners_.shared() ? 1 + owners_.copies.size() : 1;
  // Base64 takes four bytes for three. Both figures err low, so that no batch that fits is refused.
  const std::uint64_t needed =
      keys * (blocks(sealed * 4 / 3 + 500) + records * blocks(set_.public_key_bytes()));
  const std::string remedy = "; free some space, or choose another --out";
  if (needed > space->blocks) {
    const auto kib = [&](std::uint64_t count) {
      return std::to_string(count * space->block_bytes >> 10) + " KiB";
    };
    throw MachineError("not enough space in " + shown(folder_.path()) + " for " + counted(keys, "key") +
                       ": at least " + kib(needed) + " are needed, and " + kib(space->blocks) + " are free" +
                       remedy);
  }
  if (space->files && 2 * records * keys > *space->files) {
    throw MachineError("not enough space in " + shown(folder_.path()) + " for " + counted(keys, "key") +
                       ": its file system can take only " + counted(*space->files, "more file") + remedy);
  }
}

bool BatchRun::lacked(std::uint32_t index) const { return std::ranges::binary_search(to_make_, index); }

void BatchRun::store(std::span<const v1::KeyRecord> records,
                     const std::function<void(const v1::KeyRecord&)>& published) {
  const std::vector<const v1::KeyRecord*> winners = store_keys(folder_, records);
  const std::scoped_lock lock(tally_mutex_);
  tally_.made += winners.size();
  tally_.earlier += records.size() - winners.size();
  tally_.missing -= records.size();
  for (const v1::KeyRecord* record : winners) {
    if (published) published(*record);
  }
}

void BatchRun::make(const Engine& engine, const Observer& observer,
                    const std::function<void(const v1::KeyRecord&)>& published) {
  const std::vector<std::uint32_t> indices = std::exchange(to_make_, {});
  generate_keys(engine,
                {.set = set_,
                 .count = indices.size(),
                 .recipients = owners_,
                 .id_of = [&](std::uint64_t number) { return description_.ids.at(indices[number]); },
                 .store = [&](std::span<const v1::KeyRecord> records) { store(records, published); },
                 .cache_level = cache_level_},
                observer);
  if (tally_.missing > 0) return;
  folder_.remove_staged_files();
  for (int share = 0; share < description_.batch.shares_size(); ++share) {
    if (const std::string name = share_folder_name(share); folder_.has(name))
      Folder::open(folder_.path() / name).remove_staged_files();
  }
}

}  // namespace hashgrove
