// Publishing parts. Linking part-N.jsonl is the commit, and the receipt is derived from the part that won, so
// any number of processes may do this at once, and die at any point.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "hashgrove/v1/key.pb.h"
#include "host/batch/description.hpp"
#include "host/batch/store.hpp"

namespace hashgrove {

/// Streams records into their parts, in the order of their ids, and publishes each part that is whole. Parts
/// that are unfinished when it goes leave nothing. The folder and the description must outlive it.
/// Thread-safe.
class PartStore {
 public:
  PartStore(const Folder& folder, const BatchDescription& description, KeyListener published);
  PartStore(const PartStore&) = delete;
  PartStore& operator=(const PartStore&) = delete;
  ~PartStore();

  /// Records may come in any order, each once. Returns what became of the parts that these completed.
  Stored add(std::span<const v1::KeyRecord> records);

  /// Whether the part needs no making, since another process has made it.
  [[nodiscard]] bool was_made_elsewhere(std::uint32_t part) const;

 private:
  class OpenPart;

  std::shared_ptr<OpenPart> open(std::uint32_t part);

  const Folder& folder_;
  const BatchDescription& description_;
  KeyListener published_;
  std::mutex mutex_;
  std::map<std::uint32_t, std::shared_ptr<OpenPart>> open_;
};

/// Derives the receipt of a part that is in the folder, unless it has one. An InputError if the part is not
/// sound.
void restore_receipt(const Folder& folder, const BatchDescription& description, std::uint32_t part);

}  // namespace hashgrove
