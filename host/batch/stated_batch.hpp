// Keeps a key from being used if the statement of its own batch contradicts it.
#pragma once

#include "host/statement/statement_files.hpp"

namespace hashgrove {

/// It does not ask who signed, and statements that are missing, damaged or incomplete contradict nothing. So
/// losing one never costs a key. Provenance is the strict judge.
class StatedBatch {
 public:
  explicit StatedBatch(const Path& folder);

  /// Why the record in `file` is not one of the batch's keys, or an empty string.
  [[nodiscard]] std::string contradiction(const v1::KeyRecord& record, const Path& file);

 private:
  std::optional<Statements> statements_;
};

/// `evidence` is a statement or a proof.
std::string why_unstated(const v1::KeyRecord& record, const Path& file, const Path& evidence);
/// Whether it is a batch, and has one.
bool holds_stated_batch(const Path& folder);

}  // namespace hashgrove
