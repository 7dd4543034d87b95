// Which indices of which keys are spent. docs/signing.md gives the rules, and docs/key-format.md the tables.
#pragma once

#include "hashgrove/common.hpp"
#include "hashgrove/v1/key.pb.h"
#include "host/base/database.hpp"
#include "host/signing/context.hpp"

namespace hashgrove {

/// A key's range of indices, as a ledger knows it.
struct LedgerEntry {
  /// Why the key may have signed past `next_index`. Only an activation lifts a doubt. The file holds these
  /// numbers.
  enum class Doubt : std::uint8_t { none = 0, ledger_was_copied = 1, key_was_handed_over = 2 };

  std::uint64_t first_index;
  std::uint64_t end_index;
  std::uint64_t next_index;
  std::string exported_as{};  // the format of its first export, after which it never signs here
  bool retired = false;
  Doubt doubt = Doubt::none;

  [[nodiscard]] bool exported() const { return !exported_as.empty(); }
  /// It never signs here again.
  [[nodiscard]] bool closed() const { return exported() || retired; }
  [[nodiscard]] std::uint64_t signatures_left() const { return closed() ? 0 : end_index - next_index; }
  /// As far as any other ledger is concerned, all of a closed key's indices are spent.
  [[nodiscard]] std::uint64_t first_free_index() const { return closed() ? end_index : next_index; }
  /// At most a tenth.
  [[nodiscard]] bool few_left() const { return signatures_left() <= (end_index - first_index) / 10; }
};

/// What the history is to say of a change.
struct LedgerEvent {
  const char* name;
  /// If the change spends indices for known messages: their digests, in hex and in turn. The index of one
  /// that is empty is only reserved.
  std::vector<std::string> digests{};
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

  /// Random, so that markers can tell it from a later ledger at the same path, and from a copy that is in
  /// use.
  [[nodiscard]] std::string id() const;

  /// Throws if the ledger has the public key with another set, or with a range that overlaps this one. In a
  /// copy of a ledger, every entry is in doubt.
  [[nodiscard]] std::optional<LedgerEntry> find(const v1::KeyRecord& key) const;

  /// Writes the entry that `decide` gives, with no other process in between. A next index never goes back,
  /// and an export is never undone. A copy of a ledger thereby becomes a ledger of its own, whose other
  /// entries stay in doubt.
  LedgerEntry update(const v1::KeyRecord& key, const LedgerEvent& event,
                     const std::function<LedgerEntry()>& decide) const;
  /// For an index that was spent before its message was known.
  void record_signature(const v1::KeyRecord& key, std::uint64_t index, const std::string& digest) const;
  /// See verify_history. Nothing if the ledger is of a format that has none.
  [[nodiscard]] std::optional<ChainVerdict> history(
      const std::optional<std::string>& known_head,
      const std::function<void(const HistoryEntry&)>& visit) const;
  /// Of a stateless key that has a limit. Passing that weakens the key only by degrees, so a count needs no
  /// activation and no markers, and a copy of a ledger counts on.
  [[nodiscard]] std::uint64_t signatures_counted(const v1::KeyRecord& key) const;
  /// Writes the count that `decide` gives, with no other process in between.
  void update_count(const v1::KeyRecord& key, const std::function<std::uint64_t()>& decide) const;
  /// Runs `work` while no other process can change the ledger.
  void while_locked(const std::function<void()>& work) const { database_.transaction(work); }
  /// Within that: whether it still holds. Changes made there are durable only when it returns.
  [[nodiscard]] bool is_locked() const { return database_.is_in_transaction(); }

  /// A released ledger is final, and signs nowhere until it is adopted. That tells a move from a backup.
  void release() const;
  /// False if it needed no adoption.
  [[nodiscard]] bool adopt() const;
  /// Why the ledger takes no change, if it is released.
  [[nodiscard]] std::optional<std::string> awaits_adoption() const;

  /// It must not outlive the ledger.
  [[nodiscard]] std::unique_ptr<TreeStore> tree_store(const v1::KeyRecord& key) const;

 private:
  [[nodiscard]] bool is_a_copy() const;
  void upgrade() const;
  void bind_to_file() const;

  Database database_;
};

}  // namespace hashgrove
