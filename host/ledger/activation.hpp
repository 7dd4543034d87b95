// Entering a stateful key in a ledger.
#pragma once

#include "host/ledger/evidence.hpp"
#include "host/ledger/ledger.hpp"
#include "host/ledger/stored_key.hpp"

namespace hashgrove {

/// `from` is the first index that has never signed, and cannot lie below what any evidence shows as spent.
/// Without it the caller vouches that the key is unused, which is refused if any evidence says otherwise, or
/// if no marker can be left. `events` hears what the user must see to.
LedgerEntry activate(const StoredKey& key, const Opener& opener, const Path& ledger,
                     std::optional<std::uint64_t> from, const Events& events = {});

/// The same decision for an unused key, within the caller's own change of the ledger.
LedgerEntry entry_as_unused(const StoredKey& key, const Ledger& ledger, const Evidence& evidence);

}  // namespace hashgrove
