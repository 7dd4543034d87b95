// The statements in a batch's folder, each with the file of its leaves.
#pragma once

#include "host/base/files.hpp"
#include "host/statement/merkle.hpp"
#include "host/statement/statement.hpp"

namespace hashgrove {

/// statement.cms, and then statement-2.cms and on, for a batch that took several jobs. `number` counts from
/// 0.
std::string statement_file_name(std::size_t number);
bool is_statement_file(std::string_view name);

inline Path leaves_beside(Path statement) { return statement.replace_extension(".leaves"); }
inline ByteView bytes_of(std::span<const Digest> leaves) {
  return {leaves.front().data(), leaves.size_bytes()};
}

/// Both verify what they return. An InputError names the file.
SignedStatement read_statement(const Path& path);
std::vector<Digest> read_leaves_of(const Path& statement_path, const SignedStatement& statement);

/// The leaves go first, so that no statement is ever without them. A statement that is there stays, and it is
/// an InputError unless that is for the same leaves.
void store_statement(const Folder& folder, const std::string& name, ByteView der,
                     std::span<const Digest> leaves);

/// Durably, in place of an earlier one.
void store_proof(const Folder& folder, const v1::Proof& proof);
/// Not yet verified. An InputError says what is wrong with "it".
v1::Proof read_proof(const Path& path);

/// It takes 36 bytes for each key, and 64 more once it has given a proof.
class Statements {
 public:
  /// Each signature and root has been verified. An InputError names the file that fails.
  explicit Statements(const Path& folder);

  struct Entry {
    Path path;
    SignedStatement statement;
    std::vector<Digest> leaves;
    std::vector<std::uint32_t> sorted{};  // positions, in the order of their leaves
    std::optional<MerklePaths> paths{};
  };

  [[nodiscard]] const std::vector<Entry>& all() const { return entries_; }
  /// Null if none has the key.
  [[nodiscard]] const Entry* covering(const v1::StatedKey& key);
  [[nodiscard]] std::optional<v1::Proof> prove(const v1::StatedKey& key);

 private:
  std::optional<std::uint32_t> find(const Digest& leaf);

  std::vector<Entry> entries_;
  std::size_t latest_ = 0;  // where find() last succeeded; keys mostly come job by job
};

}  // namespace hashgrove
