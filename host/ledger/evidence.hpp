// All that is within reach about a stateful key's past, and what follows from it. docs/signing.md gives the
// rules.
#pragma once

#include "host/ledger/ledger.hpp"
#include "host/ledger/spent_mark.hpp"
#include "host/ledger/stored_key.hpp"

namespace hashgrove {

/// As of its construction, so it is final only while the ledger is locked. Its texts are sentences about
/// "it".
class Evidence {
 public:
  using Cause = std::optional<std::string>;

  /// `ledger` is the one at `ledger_path`, or null if there is none.
  Evidence(const StoredKey& key, const Path& ledger_path, const Ledger* ledger);
  Evidence(const StoredKey& key, const Ledger& ledger) : Evidence(key, ledger.path(), &ledger) {}

  [[nodiscard]] const std::optional<LedgerEntry>& entry() const { return entry_; }
  [[nodiscard]] const Marker& activation() const { return activation_; }
  [[nodiscard]] const Marker& exportation() const { return exportation_; }
  [[nodiscard]] const Marker& hand_over() const { return hand_over_; }
  [[nodiscard]] bool is_from_this_ledger(const Marker& marker) const;
  /// Whether a hand-over is the last thing that happened to this copy.
  [[nodiscard]] bool is_handed_over() const;

  [[nodiscard]] Cause retired() const;
  [[nodiscard]] Cause exported() const;
  /// Why this ledger's count of the key, or its lack of one, cannot be trusted; with the remedy.
  [[nodiscard]] std::optional<Note> not_in_charge() const;
  /// Why some copy of the key may have signed without this ledger.
  [[nodiscard]] Cause may_have_signed() const;
  /// This ledger left the first marker, and was stopped before it had entered the key.
  [[nodiscard]] bool activation_was_cut_short() const;

  struct Spent {
    std::uint64_t next_index;
    std::string says;  // what shows it; empty if nothing is known to be spent
  };
  /// The highest next index that anything shows.
  [[nodiscard]] Spent spent() const;

 private:
  // In the order of reading. The entry comes last, since a mark may follow it at any moment.
  Path folder_;
  SpentMark key_mark_;
  SpentMark ledger_mark_;
  Marker activation_;
  Marker exportation_;
  Marker retirement_;
  Marker hand_over_;
  Marker unvouched_;
  std::optional<MarkerNote> in_part_;
  std::vector<SpentMark> marks_of_copies_;
  std::optional<LedgerEntry> entry_;

  std::uint64_t first_index_;
  std::uint64_t spent_below_;
  Path ledger_path_;
  std::string ledger_id_;
  Cause awaits_adoption_;
  std::vector<std::pair<Path, std::uint64_t>> in_other_ledgers_;  // with the next index there
};

/// The remedy for a doubt, for sentences about "it".
inline constexpr const char* activate_past = "activate it from an index above every one that it has used";

/// What a marker says of a step that `ledger` takes.
MarkerNote note_of(const Ledger& ledger, std::optional<std::uint64_t> next_index);

/// Takes a valid signature as evidence. If the ledger has not spent its index, the key's marks rise past it.
void note_signature(const StoredKey& key, const Ledger& ledger, std::uint64_t index);

/// Writes the entry that `decide` makes of the evidence, and then raises the key's marks to it.
LedgerEntry update_entry(const StoredKey& key, const Ledger& ledger, const LedgerEvent& event,
                         const std::function<LedgerEntry(const Evidence&)>& decide);

/// That second step, for keys in one file whose entries have been committed together.
void follow_commit(std::span<const StoredKey* const> keys, const Ledger& ledger);

}  // namespace hashgrove
