// Makes a batch, or whatever an earlier run left unmade.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "host/batch/survey.hpp"
#include "host/keygen/pipeline.hpp"

namespace hashgrove {

/// The four add up to the batch's size.
struct BatchTally {
  std::uint64_t made = 0;     // by this run
  std::uint64_t earlier = 0;  // by other runs
  std::uint64_t unsound = 0;  // taken away, damaged, foreign, or with a wrong ID.pub; left as they are
  std::uint64_t missing = 0;
};

/// The folder, set and recipients must outlive it.
class BatchRun {
 public:
  /// Claims the folder, restores missing public keys and shares' files, and finds what is left to make. It
  /// refuses a folder that holds another batch, cannot be written, or has too little room, before anything is
  /// written. `report` hears of every key that the folder has files for.
  BatchRun(const Folder& folder, const ParameterSet& set, IdList ids, const Owners& owners,
           const std::function<void(const SurveyedKey&)>& report = {},
           std::optional<unsigned> cache_level = {});

  /// The same for a batch whose keys may come from elsewhere.
  BatchRun(const Folder& folder, const ParameterSet& set, BatchDescription wanted, const Owners& owners,
           const std::function<void(const SurveyedKey&)>& report, std::optional<unsigned> cache_level = {});

  [[nodiscard]] const BatchTally& tally() const { return tally_; }
  /// As the folder has it.
  [[nodiscard]] const BatchDescription& description() const { return description_; }
  /// Whether the id at `index` had never been made when this run began.
  [[nodiscard]] bool lacked(std::uint32_t index) const;

  /// Publishes keys for ids that were lacking, each given once. Thread-safe.
  void store(std::span<const v1::KeyRecord> records,
             const std::function<void(const v1::KeyRecord&)>& published);

  /// Makes the missing keys. `published` hears of each once it is durable, one call at a time. Call it once.
  void make(const Engine& engine, const Observer& observer = {},
            const std::function<void(const v1::KeyRecord&)>& published = {});

 private:
  void require_room(std::uint64_t keys) const;

  const Folder& folder_;
  const ParameterSet& set_;
  Owners owners_;
  unsigned cache_level_;
  BatchDescription description_;
  std::vector<std::uint32_t> to_make_;  // indices of ids
  std::mutex tally_mutex_;
  BatchTally tally_;
};

}  // namespace hashgrove
