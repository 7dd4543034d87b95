// Makes a batch, or whatever an earlier run left unmade.
#pragma once

#include "host/batch/part_maker.hpp"

namespace hashgrove {

/// The four add up to the size of the batch, or of the run's shard.
struct BatchTally {
  std::uint64_t made = 0;     // by this run
  std::uint64_t earlier = 0;  // by other runs
  std::uint64_t unsound = 0;  // taken away, damaged, foreign, or with a wrong ID.pub; left as they are
  std::uint64_t missing = 0;
};

/// The parts of the shard that were never made, in order. It writes nothing. `folder` is null if there is
/// none yet. Throws an InputError if the folder is another batch's.
std::vector<std::uint32_t> unmade_parts(const Folder* folder, const BatchDescription& description,
                                        Shard shard);

/// The folder must outlive it. Not thread-safe.
class BatchRun {
 public:
  /// Claims the folder, restores missing public keys, shares' files and receipts, and finds what is left to
  /// make. It refuses a folder that holds another batch, cannot be written, or has too little room, before
  /// anything is written. `report` hears of everything in the shard that the folder has files for.
  BatchRun(const Folder& folder, BatchRequest request, const SurveyVisitor& report = {}, Shard shard = {});

  [[nodiscard]] const BatchTally& tally() const { return tally_; }
  /// Its description is as the folder has it.
  [[nodiscard]] const BatchRequest& request() const { return request_; }
  [[nodiscard]] const BatchDescription& description() const { return request_.description; }
  /// Whether the id at `index` had never been made when this run began.
  [[nodiscard]] bool lacked(std::uint32_t index) const;
  /// By any run or shard.
  [[nodiscard]] std::uint64_t made_in_all() const;
  /// For each set, the keys that are still to be dealt.
  [[nodiscard]] std::vector<std::uint64_t> keys_to_deal() const;

  /// Makes the missing keys in this process, with an engine for each set's kind of tree. Call it once.
  void make(const std::function<const Engine&(TreeKind)>& engine_for, MakingObserver observer = {});
  void make(const Engine& engine, MakingObserver observer = {});

  // The steps of make(), for a caller whose keys are made elsewhere.

  /// A Dealer of the missing parts.
  std::vector<std::uint32_t> deal(unsigned set_number, std::uint64_t keys);
  /// Deals again, from the start, whatever the folder still lacks. No dealt part may be under way.
  void deal_again();
  void count(const Stored& stored);
  /// If the whole batch has been made, it gives it its statement, records that it is complete, and removes
  /// what killed runs have left.
  void tidy();
  /// After that: why a batch with a maker has no sound statement, or an empty string if it has one.
  [[nodiscard]] const std::optional<std::string>& statement_problem() const { return statement_problem_; }

 private:
  void line_up();

  const Folder& folder_;
  BatchRequest request_;
  Shard shard_;
  std::vector<std::uint32_t> to_make_;  // parts
  std::vector<Parts::Range> undealt_;   // for each set, a stretch of those
  BatchTally tally_;
  std::optional<std::string> statement_problem_;
};

}  // namespace hashgrove
