// Holding keys against the statements and proofs that lie with them.
#pragma once

#include "host/batch/key_source.hpp"
#include "host/statement/statement_files.hpp"

namespace hashgrove {

/// A key's proof follows from its batch's statement, or else is ID.proof beside its file. A share's may
/// also follow from the batch that its folder lies in.
class Provenance {
 public:
  /// `makers` are the fingerprints of those who are trusted. With none, it only sees to it that keys and
  /// statements agree. `proof` takes the place of any that lies with the keys.
  explicit Provenance(std::set<std::string> makers = {}, std::optional<Path> proof = {})
      : makers_(std::move(makers)), named_proof_(std::move(proof)) {}

  /// Call it first for a whole batch. It finds statements that are missing or wrong, and files that could
  /// pass for the batch's own. If the statements cannot be used, no key is held against them.
  std::vector<Finding> examine_batch(const Path& folder, const BatchDescription& description);
  [[nodiscard]] std::optional<Finding> examine(const v1::KeyRecord& record, const Path& file);
  /// For an ID.pub, or a proof alone.
  [[nodiscard]] std::optional<Finding> examine_public(const Path& file, v1::StatedKey& stated);

  /// Nothing if no statement lies with the key. An InputError if one does, and is damaged or does not cover
  /// it.
  [[nodiscard]] std::optional<v1::Proof> proof_of(const v1::KeyRecord& record, const Path& file);

  /// Those that have been met, and whose signatures are valid.
  [[nodiscard]] const std::map<std::string, SignedStatement>& statements() const { return met_; }
  /// Those of the batch, or else the one of the key that was examined last.
  [[nodiscard]] const std::vector<const SignedStatement*>& latest_statements() const { return latest_; }

 private:
  Statements& statements_in(const Path& folder);
  [[nodiscard]] std::optional<Finding> judge(const std::string& id, const std::string& name,
                                             const SignedStatement& statement);
  [[nodiscard]] std::optional<Finding> examine_statements(const Path& folder,
                                                          const BatchDescription& description);

  std::set<std::string> makers_;
  std::optional<Path> named_proof_;
  std::map<Path, Statements> by_folder_;
  std::optional<Statements*> of_batch_;  // null if that has none to use
  std::map<std::string, SignedStatement> met_;
  std::vector<const SignedStatement*> latest_;
};

/// Copies a batch's statements as they are, whether they are sound or not.
void copy_statements(const Path& from, const Folder& to);
/// Beside the key, and beside each of its shares.
void store_proof_of_key(const Folder& folder, const v1::KeyRecord& record, const v1::Proof& proof);

}  // namespace hashgrove
