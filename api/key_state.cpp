// The operations that read or change what a ledger knows of a key, without signing.
#include "api/key_access.hpp"
#include "host/base/text.hpp"
#include "host/keys/record.hpp"
#include "host/ledger/activation.hpp"
#include "host/ledger/retirement.hpp"
#include "host/ledger/signature_count.hpp"

namespace hashgrove::api {
namespace {

KeyStatus activate_at(const KeyAccess& access, std::optional<std::uint64_t> from, const Events& events) {
  const StoredKey key = key_of(access);
  if (!key.set().stateful()) return {.state = KeyState::stateless, .key = info_of(key.record())};
  const Path ledger = ledger_at(access.ledger);
  const Opener opener = opener_of(key, access, events);
  end_if_stopped(events.should_stop);
  const LedgerEntry entry = activate(key, opener, ledger, from, events);
  warn_if_few_left(entry, events);
  return {KeyState::active,      entry.signatures_left(), "",    Code::none,
          info_of(key.record()), entry.next_index,        ledger};
}

Path existing_ledger(const std::optional<Path>& named) {
  Path path = ledger_at(named);
  if (!Ledger::exists(path)) throw InputError("there is no ledger at " + shown(path), Code::ledger_unusable);
  return path;
}

}  // namespace

void warn_if_few_left(const LedgerEntry& entry, const Events& events) {
  if (entry.closed() || !entry.few_left()) return;
  events.warn(entry.signatures_left() == 0
                  ? "Warning: this key is exhausted, and can sign no more."
                  : "Warning: this key has only " + counted(entry.signatures_left(), "signature") +
                        " left. Prepare its successor.");
}

void warn_if_few_left(const ParameterSet& counted_set, std::uint64_t left, const Events& events) {
  const std::uint64_t limit = std::uint64_t{1} << counted_set.signature_count_bits();
  warn_if_few_left({0, limit, limit - left}, events);
}

KeyStatus status_of(const StoredKey& key, const Path& ledger, const Events& events) {
  const auto as = [&](KeyState state, const std::string& explanation = "", Code code = Code::none) {
    return KeyStatus{state, 0, explanation, code, info_of(key.record()), std::nullopt, ledger};
  };
  if (!key.set().stateful() && !key.set().is_counted()) return as(KeyState::stateless);
  const auto opened = Ledger::exists(ledger) ? std::make_unique<Ledger>(ledger) : nullptr;
  if (key.set().is_counted()) {
    const std::uint64_t left = counted_signatures_left(key, opened.get());
    warn_if_few_left(key.set(), left, events);
    KeyStatus stateless = as(left == 0 ? KeyState::exhausted : KeyState::stateless);
    stateless.signatures_left = left;
    stateless.is_counted = true;
    return stateless;
  }
  const Evidence evidence(key, ledger, opened.get());
  const std::optional<LedgerEntry>& entry = evidence.entry();
  const std::optional<Note> doubt = evidence.not_in_charge();
  if (const Evidence::Cause cause = evidence.retired())
    return as(KeyState::retired, *cause, Code::key_retired);
  if (const Evidence::Cause cause = evidence.exported()) {
    KeyStatus exported = as(KeyState::exported, *cause, Code::key_exported);
    if (entry && !doubt) exported.next_index = entry->next_index;
    return exported;
  }
  if (doubt) return as(KeyState::elsewhere, doubt->text, doubt->code);
  if (!entry) {
    const Evidence::Cause past = evidence.may_have_signed();
    return past ? as(KeyState::elsewhere, *past, Code::key_in_doubt) : as(KeyState::inactive);
  }
  warn_if_few_left(*entry, events);
  KeyStatus counting = as(entry->signatures_left() == 0 ? KeyState::exhausted : KeyState::active);
  counting.signatures_left = entry->signatures_left();
  counting.next_index = entry->next_index;
  return counting;
}

std::string name_of(KeyState state) {
  constexpr std::array names = {"stateless", "inactive", "elsewhere", "active",
                                "exhausted", "exported", "retired"};
  return names.at(static_cast<std::size_t>(state));
}

KeyStatus status(const KeyAccess& access) {
  return guarded([&] { return status_of(key_of(access), ledger_at(access.ledger), {}); });
}

KeyStatus activate_unused(const KeyAccess& access, const Events& events) {
  return guarded([&] { return activate_at(access, std::nullopt, shielded(events, access.warn)); });
}

KeyStatus activate_from(const KeyAccess& access, std::uint64_t index, const Events& events) {
  return guarded([&] { return activate_at(access, index, shielded(events, access.warn)); });
}

KeyStatus retire(const KeyAccess& access, const Events& events) {
  return guarded([&, events = shielded(events, access.warn)] {
    const StoredKey key = key_of(access);
    end_if_stopped(events.should_stop);
    hashgrove::retire(key, ledger_at(access.ledger), events);
    return status_of(key, ledger_at(access.ledger), {});
  });
}

LedgerChange release_ledger(const std::optional<Path>& ledger) {
  return guarded([&] {
    const Ledger opened(existing_ledger(ledger));
    opened.release();
    return LedgerChange{opened.path(), true};
  });
}

ChainVerdict ledger_history(const std::optional<Path>& ledger,
                            const std::function<void(const HistoryEntry&)>& visit,
                            const std::optional<std::string>& known_head) {
  return guarded([&] {
    const std::optional<std::string> head =
        known_head ? std::optional(digest_in_hex(*known_head)) : std::nullopt;
    if (std::optional<ChainVerdict> verdict = Ledger(existing_ledger(ledger)).history(head, shielded(visit)))
      return *verdict;
    ChainVerdict none;
    if (head) none.add_problem("the ledger has no history, and so not the head that was given");
    return none;
  });
}

LedgerChange adopt_ledger(const std::optional<Path>& ledger) {
  return guarded([&] {
    const Ledger opened(existing_ledger(ledger));
    return LedgerChange{opened.path(), opened.adopt()};
  });
}

}  // namespace hashgrove::api
