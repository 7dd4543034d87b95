// Which indices of which keys are spent. docs/signing.md gives the rules, and docs/key-format.md the tables.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "hashgrove/v1/key.pb.h"
#include "host/signing/workshop.hpp"
#include "host/storage/database.hpp"

namespace hashgrove {

/// A key's range of indices, as a ledger knows it.
struct LedgerEntry {
  std::uint64_t first_index;
  std::uint64_t end_index;
  std::uint64_t next_index;
  std::string exported_as;  // the format of its first export, after which it never signs here

  [[nodiscard]] bool exported() const { return !exported_as.empty(); }
  [[nodiscard]] std::uint64_t signatures_left() const { return exported() ? 0 : end_index - next_index; }
  /// At most a tenth.
  [[nodiscard]] bool few_left() const { return signatures_left() <= (end_index - first_index) / 10; }
};

/// $XDG_STATE_HOME/hashgrove/ledger.db, or the same under ~/.local/state. Empty if neither is known.
Path default_ledger_path();

/// A key is known by its public key and its range, and never by its id or path. Every change is durable when
/// its call returns. Any number of processes may share the file; one object serves one thread. Refusals are
/// InputErrors.
class Ledger {
 public:
  /// Makes the file and its folder if they are missing.
  explicit Ledger(const Path& path);
  /// An empty file is none.
  static bool exists(const Path& path);

  [[nodiscard]] const Path& path() const { return database_.path(); }

  /// Random, so that markers can tell it from a later ledger at the same path.
  [[nodiscard]] const std::string& id() const { return id_; }

  /// Throws if the ledger has the public key with another set, or with a range that overlaps this one.
  [[nodiscard]] std::optional<LedgerEntry> find(const v1::KeyRecord& key) const;

  /// Writes the entry that `decide` makes of the present one, with no other process in between. A next index
  /// never goes back, and an export is never undone.
  LedgerEntry update(const v1::KeyRecord& key,
                     const std::function<LedgerEntry(const std::optional<LedgerEntry>&)>& decide) const;

  /// It must not outlive the ledger.
  [[nodiscard]] std::unique_ptr<TreeStore> tree_store(const v1::KeyRecord& key) const;

 private:
  Database database_;
  std::string id_;
};

}  // namespace hashgrove
