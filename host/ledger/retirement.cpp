#include "host/ledger/retirement.hpp"

#include "host/ledger/evidence.hpp"

namespace hashgrove {

void retire(const StoredKey& key, const Path& ledger, const Events& events) {
  const v1::KeyRecord& record = key.record();
  if (!key.set().stateful())
    key.refuse("retire", "SLH-DSA keeps no state; to end such a key, destroy every copy of its file");
  if (!record.shares().empty()) key.refuse("retire", "it holds all shares; retire each share's own file");
  const Ledger opened(ledger);
  update_entry(key, opened, {"retired"}, [&](const Evidence& evidence) {
    try {
      if (const Marker marker = key.marker(Marker::Kind::retired); !marker.exists())
        std::ignore = marker.leave_next(note_of(opened, std::nullopt));
    } catch (const InputError& error) {
      events.warn(std::string("No marker could be left beside the key, so only this ledger knows: ") +
                  error.what());
    }
    if (evidence.exported() || evidence.is_handed_over() ||
        (evidence.entry() && evidence.entry()->doubt == LedgerEntry::Doubt::key_was_handed_over) ||
        !key.record_in_part().value_or(MarkerNote()).to.empty()) {
      events.warn("The key has gone elsewhere, and the copy there must be retired too.");
    } else if (evidence.activation().exists() && !evidence.is_from_this_ledger(evidence.activation())) {
      events.warn("Retire it in its own ledger too: " + evidence.activation().says() + ".");
    }
    LedgerEntry entry = evidence.entry().value_or(LedgerEntry{record.first_index(), record.end_index(), 0});
    if (!entry.exported()) entry.next_index = entry.end_index;
    entry.retired = true;
    return entry;
  });
}

std::optional<std::uint64_t> suspend(const StoredKey& key, const Path& ledger, bool is_repeat) {
  if (!Ledger::exists(ledger)) return std::nullopt;
  const Ledger opened(ledger);
  const std::optional<LedgerEntry> found = opened.find(key.record());
  if (!found || found->closed()) return std::nullopt;
  std::optional<std::uint64_t> next_index;
  update_entry(key, opened, {"handed_over"}, [&](const Evidence& evidence) {
    LedgerEntry entry = evidence.entry().value_or(*found);
    if (entry.doubt == LedgerEntry::Doubt::ledger_was_copied) return entry;
    if ((is_repeat || entry.doubt == LedgerEntry::Doubt::none) &&
        evidence.is_from_this_ledger(evidence.activation()) &&
        evidence.spent().next_index == entry.next_index)
      next_index = entry.next_index;
    entry.doubt = LedgerEntry::Doubt::key_was_handed_over;
    return entry;
  });
  return next_index;
}

}  // namespace hashgrove
