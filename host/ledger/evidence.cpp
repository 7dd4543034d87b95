#include "host/ledger/evidence.hpp"

#include <format>

#include "host/ledger/copies.hpp"
#include "host/ledger/witness.hpp"

namespace hashgrove {
namespace {

/// One of the two marks is enough, since a key may lie on a read-only disk, and a ledger among another user's
/// files.
void raise_marks(const StoredKey& key, const Ledger& ledger, std::uint64_t next_index) {
  bool one_failed = false;
  for (const SpentMark& mark : {SpentMark::beside_key(key.marker_folder(), key.record()),
                                SpentMark::beside_ledger(ledger.path(), key.record())}) {
    try {
      mark.raise_to(next_index);
    } catch (const InputError&) {
      if (std::exchange(one_failed, true)) throw;
    }
  }
}

}  // namespace

Evidence::Evidence(const StoredKey& key, const Path& ledger_path, const Ledger* ledger)
    : folder_(key.marker_folder()),
      key_mark_(SpentMark::beside_key(folder_, key.record())),
      ledger_mark_(SpentMark::beside_ledger(ledger_path, key.record())),
      activation_(folder_, key.record(), Marker::Kind::activated),
      exportation_(folder_, key.record(), Marker::Kind::exported),
      retirement_(folder_, key.record(), Marker::Kind::retired),
      hand_over_(folder_, key.record(), Marker::Kind::handed_over),
      unvouched_(folder_, key.record(), Marker::Kind::unvouched),
      in_part_(key.record_in_part()),
      marks_of_copies_(marks_of_copies(key)),
      entry_(ledger != nullptr ? ledger->find(key.record()) : std::nullopt),
      first_index_(key.record().first_index()),
      spent_below_(key.record().spent_below()),
      ledger_path_(ledger_path),
      ledger_id_(ledger != nullptr ? ledger->id() : ""),
      awaits_adoption_(ledger != nullptr ? ledger->awaits_adoption() : std::nullopt) {
  // The user's default ledger and the one that the marker names are within reach too.
  for (const Path& other :
       {default_ledger_path(), is_from_this_ledger(activation_) ? Path() : activation_.local_ledger()}) {
    if (other.empty() || full_path(other) == full_path(ledger_path)) continue;
    if (const std::optional<std::uint64_t> next = Witness(other).next_index_of(key.record()))
      in_other_ledgers_.emplace_back(other, *next);
  }
}

bool Evidence::is_from_this_ledger(const Marker& marker) const {
  return !ledger_id_.empty() && marker.note().ledger_id == ledger_id_;
}

bool Evidence::is_handed_over() const { return hand_over_.came_after(activation_); }

Evidence::Cause Evidence::retired() const {
  if (retirement_.exists()) return retirement_.says();
  return entry_ && entry_->retired ? Cause("it was retired") : std::nullopt;
}

Evidence::Cause Evidence::exported() const {
  if (exportation_.exists()) return exportation_.says();
  return entry_ && entry_->exported() ? Cause("it was exported") : std::nullopt;
}

// Format 1 left no marks, so there the lack of one shows nothing.
bool Evidence::activation_was_cut_short() const {
  return !entry_ && activation_.number() == 1 && is_from_this_ledger(activation_) &&
         activation_.note().format > 1 && !key_mark_.exists() && !ledger_mark_.exists();
}

Evidence::Spent Evidence::spent() const {
  Spent highest{first_index_, ""};
  if (spent_below_ > first_index_)
    highest = {spent_below_,
               std::format("its indices below {} were spent before it was imported", spent_below_)};
  const auto consider = [&](std::uint64_t index, const Path& source) {
    if (index > highest.next_index)
      highest = {index, std::format("its indices below {} are spent (as {} says)", index, shown(source))};
  };
  if (entry_) consider(entry_->next_index, ledger_path_);
  for (const SpentMark* mark : {&key_mark_, &ledger_mark_})
    consider(mark->next_index().value_or(0), mark->path());
  for (const Marker* marker : {&activation_, &exportation_})
    consider(marker->highest_index(), marker->path());
  for (const SpentMark& mark : marks_of_copies_) consider(mark.next_index().value_or(0), mark.path());
  for (const auto& [other, next] : in_other_ledgers_) consider(next, other);
  return highest;
}

Evidence::Cause Evidence::may_have_signed() const {
  if (is_handed_over()) return hand_over_.says();
  if (entry_ && entry_->doubt == LedgerEntry::Doubt::key_was_handed_over) return "it was handed over";
  if (activation_.exists() && !activation_was_cut_short()) return activation_.says();
  if (spent_below_ > 0)
    return std::format("it had signed before it was imported, with the next index {}", spent_below_);
  for (const SpentMark* mark : {&key_mark_, &ledger_mark_}) {
    if (mark->exists()) return "it has been in a ledger (as " + shown(mark->path()) + " shows)";
  }
  if (!in_other_ledgers_.empty()) return "it has been in the ledger " + shown(in_other_ledgers_[0].first);
  if (unvouched_.exists()) return unvouched_.says();
  return in_part_ ? Cause(in_part_->cause) : std::nullopt;
}

std::optional<Note> Evidence::not_in_charge() const {
  using Doubt = LedgerEntry::Doubt;
  const auto in_doubt = [](const std::string& cause, Code code = Code::key_in_doubt,
                           const Fields& fields = {}) { return Note{cause + activate_past, code, fields}; };
  const std::string ledger = shown(ledger_path_);
  if (awaits_adoption_) return Note{*awaits_adoption_, Code::ledger_released};
  // An export's index is final, so nothing can have overtaken it.
  const bool counts_on = entry_ && !entry_->closed();
  if (counts_on ? is_handed_over() || entry_->doubt == Doubt::key_was_handed_over
                : !entry_ && is_handed_over()) {
    return in_doubt((is_handed_over() ? hand_over_.says() : "it was handed over") +
                    ", and signs only where it went. To take it back, ");
  }
  if (counts_on && entry_->doubt != Doubt::none) {
    return in_doubt(
        std::format(
            "the ledger {} is a copy, or was restored from a backup, so its next index, {}, may be out of "
            "date. Use the original. If that is lost, ",
            ledger, spent().next_index),
        Code::ledger_copied);
  }
  if (activation_was_cut_short())
    return Note{"its activation was cut short, and must be repeated", Code::key_inactive};
  if (!entry_ && activation_.exists()) {
    const std::string spent_so_far = spent().says;
    return in_doubt(
        std::format("it is not in the ledger {}, but {}{}. {}: go on with a spare share, or ", ledger,
                    activation_.says(), spent_so_far.empty() ? "" : ", and " + spent_so_far,
                    activation_.local_ledger() == full_path(ledger_path_)
                        ? "So that ledger was lost or replaced"
                        : "Use that ledger. If the key was handed over from it, or it is lost"),
        Code::key_in_doubt, {{"own_ledger", "elsewhere"}});
  }
  // Either may be the stale one, since markers can come back from a backup too.
  if (entry_ && activation_.exists() && !is_from_this_ledger(activation_)) {
    return in_doubt(std::format(
        "two ledgers have it, and only the one that was activated last may sign. In {0} its next index "
        "is {1}, but {2}. To go on in {0}, ",
        ledger, entry_->next_index, activation_.says()));
  }
  if (const Spent highest = spent(); counts_on && highest.next_index > entry_->next_index) {
    return in_doubt(std::format(
        "the ledger {} has gone back, or another has signed since: its next index there is {}, but {}. "
        "To go on, ",
        ledger, entry_->next_index, highest.says));
  }
  return std::nullopt;
}

MarkerNote note_of(const Ledger& ledger, std::optional<std::uint64_t> next_index) {
  return {.ledger_id = ledger.id(), .ledger = full_path(ledger.path()), .next_index = next_index};
}

void note_signature(const StoredKey& key, const Ledger& ledger, std::uint64_t index) {
  ledger.while_locked([&] {
    const std::optional<LedgerEntry> entry = ledger.find(key.record());
    // Past the end, it is another share's.
    if (entry && index >= entry->next_index && index < entry->end_index) raise_marks(key, ledger, index + 1);
  });
}

LedgerEntry update_entry(const StoredKey& key, const Ledger& ledger, const LedgerEvent& event,
                         const std::function<LedgerEntry(const Evidence&)>& decide) {
  LedgerEntry entry = ledger.update(key.record(), event, [&] { return decide(Evidence(key, ledger)); });
  follow_commit(std::array{&key}, ledger);
  return entry;
}

void follow_commit(std::span<const StoredKey* const> keys, const Ledger& ledger) {
  record_use_in_part(keys);
  // Under the lock, or a slower signer could put a lower mark in place of a higher one.
  ledger.while_locked([&] {
    for (const StoredKey* key : keys) {
      if (const std::optional<LedgerEntry> entry = ledger.find(key->record()))
        raise_marks(*key, ledger, entry->first_free_index());
    }
  });
}

}  // namespace hashgrove
