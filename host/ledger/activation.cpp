#include "host/ledger/activation.hpp"

#include <format>

#include "host/ledger/copies.hpp"
#include "host/ledger/evidence.hpp"

namespace hashgrove {
namespace {

class Activation {
 public:
  Activation(const StoredKey& key, const Ledger& ledger, std::uint64_t next, bool as_unused,
             const Events& events)
      : key_(key), ledger_(ledger), next_(next), as_unused_(as_unused), events_(events) {}

  [[nodiscard]] LedgerEntry decide(const Evidence& evidence) const {
    require_open(evidence);
    const std::optional<LedgerEntry>& entry = evidence.entry();
    if (entry && next_ < entry->next_index) {
      key_.refuse(
          "activate",
          std::format("it is in the ledger {} already, with next index {} and {} left", shown(ledger_.path()),
                      entry->next_index, counted(entry->signatures_left(), "signature")),
          Code::index_spent);
    }
    const bool in_charge = entry && !evidence.not_in_charge();
    const Evidence::Cause past = in_charge ? std::nullopt : evidence.may_have_signed();
    if (as_unused_ && (past || (entry && !in_charge)))
      doubt(past.value_or("this ledger's count is in doubt"));
    if (const Evidence::Spent spent = evidence.spent(); next_ < spent.next_index) {
      key_.refuse("activate",
                  spent.next_index >= key_.record().end_index()
                      ? spent.says + ", so a copy of it is exhausted, exported or retired"
                      : std::format("{}, so it cannot go on from {}. Later ones may be spent too, so "
                                    "leave a wide gap",
                                    spent.says, next_),
                  Code::index_spent);
    }
    if (past) doubt(*past);
    if (!in_charge && !(as_unused_ && evidence.activation_was_cut_short())) claim(evidence);
    return LedgerEntry{key_.record().first_index(), key_.record().end_index(), next_};
  }

 private:
  void require_open(const Evidence& evidence) const {
    if (const Evidence::Cause cause = evidence.retired())
      key_.refuse("activate", *cause + ", for good", Code::key_retired);
    if (const Evidence::Cause cause = evidence.exported())
      key_.refuse("activate", *cause + ", and only the signer that got it knows its next index",
                  Code::key_exported);
  }

  /// A reason to doubt that this is the key's only ledger, which only a stated index overrules.
  void doubt(const std::string& cause) const {
    if (as_unused_)
      key_.refuse("activate", cause + ". If it will sign through no other ledger, " + activate_past,
                  Code::key_in_doubt);
    events_.warn("Take care: " + cause + ". From now on this key must sign through no other ledger.");
  }

  /// The marker is durable before the entry, so that no key is ever active without one. An export or a copy
  /// leaves its own marker and then looks for this one, so at least one of the two gives way.
  void claim(const Evidence& before) const {
    const std::optional<Path> marker = leave_marker(before);
    try {
      require_open(Evidence(key_, ledger_));
      if (key_.marker(Marker::Kind::handed_over).number() != before.hand_over().number() ||
          (as_unused_ && (key_.marker(Marker::Kind::unvouched).exists() || key_.record_in_part())))
        key_.refuse("activate", "it has just been copied to another place");
    } catch (const InputError&) {
      if (marker) remove(*marker);
      throw;
    }
  }

  [[nodiscard]] std::optional<Path> leave_marker(const Evidence& evidence) const {
    MarkerNote note = note_of(ledger_, next_);
    note.hand_overs = evidence.hand_over().number();
    std::optional<Path> left;
    try {
      left = evidence.activation().leave_next(note);
    } catch (const InputError& error) {
      const std::string cause = std::string("no marker can be left beside it (") + error.what() + ")";
      if (evidence.is_handed_over() ||
          (evidence.activation().exists() && !evidence.is_from_this_ledger(evidence.activation())))
        key_.refuse("activate",
                    cause + " to follow the earlier one; move the key and its markers to another folder");
      doubt(cause + ", so another ledger would not notice");
      return std::nullopt;
    }
    if (!left) key_.refuse("activate", "it has just been activated in another ledger");
    return left;
  }

  const StoredKey& key_;
  const Ledger& ledger_;
  std::uint64_t next_;
  bool as_unused_;
  const Events& events_;
};

}  // namespace

LedgerEntry entry_as_unused(const StoredKey& key, const Ledger& ledger, const Evidence& evidence) {
  return Activation(key, ledger, key.record().first_index(), true, {}).decide(evidence);
}

LedgerEntry activate(const StoredKey& key, const Opener& opener, const Path& ledger,
                     std::optional<std::uint64_t> from, const Events& events) {
  const v1::KeyRecord& record = key.record();
  if (!key.set().stateful())
    key.refuse("activate", "SLH-DSA keeps no state, and signs without being activated");
  std::ignore = key.open(opener);
  const std::uint64_t next = from.value_or(record.first_index());
  if (next < record.first_index() || next >= record.end_index()) {
    key.refuse("activate", std::format("index {} is not one of its own, which are {} to {}", next,
                                       record.first_index(), record.end_index() - 1));
  }
  const std::uint64_t per_top_leaf = std::uint64_t{1} << key.set().height_below(0);
  if (record.foreign_trees() && next > record.spent_below() && next % per_top_leaf != 0) {
    key.refuse("activate",
               std::format("its earlier signer drew lower trees at random, and a leaf of the top tree must "
                           "never sign two. So "
                           "it can go on only from a multiple of {}, such as {}",
                           per_top_leaf, next - next % per_top_leaf + per_top_leaf),
               Code::index_spent);
  }
  const Ledger opened(ledger);
  LedgerEntry entry = update_entry(key, opened, {"activated"}, [&](const Evidence& evidence) {
    return Activation(key, opened, next, !from, events).decide(evidence);
  });
  mark_unused_copies(key, next);
  return entry;
}

}  // namespace hashgrove
