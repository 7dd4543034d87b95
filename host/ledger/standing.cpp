#include "host/ledger/standing.hpp"

namespace hashgrove {

Standing standing_of(const StoredKey& key, const Path& ledger) {
  using State = Standing::State;
  const auto opened = Ledger::exists(ledger) ? std::make_unique<Ledger>(ledger) : nullptr;
  const std::optional<LedgerEntry> entry = opened ? opened->find(key.record()) : std::nullopt;
  const auto [exported, elsewhere] = key.obstacles(ledger, opened.get(), entry);
  if (exported) return {State::exported, elsewhere ? std::nullopt : entry, *exported};
  if (elsewhere) return {State::elsewhere, std::nullopt, *elsewhere};
  if (!entry) return {State::inactive, std::nullopt, ""};
  return {entry->signatures_left() == 0 ? State::exhausted : State::active, entry, ""};
}

}  // namespace hashgrove
