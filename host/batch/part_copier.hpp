// What KeyCopier does, for a folder that is packed.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "host/batch/key_copier.hpp"

namespace hashgrove {

/// Records come part by part. Its arguments must outlive it, and the observer must hear of problems.
class PartCopier {
 public:
  PartCopier(const Folder& to, const BatchDescription& description, const CopyObserver& observer)
      : to_(to), description_(description), observer_(observer) {}

  void add(const v1::KeyRecord& record, std::uint32_t index);
  Stored finish();

 private:
  void begin(std::uint32_t part);
  void report(KeyState state, const std::string& problem) const;

  const Folder& to_;
  const BatchDescription& description_;
  const CopyObserver& observer_;
  std::optional<PartStore> store_;  // of one part, so that an unfinished one is dropped
  std::uint32_t part_ = 0;
  bool was_there_ = false;
  std::set<std::string> sound_ids_;  // in a part that was there
  std::uint64_t waiting_ = 0;
  Stored stored_;
};

}  // namespace hashgrove
