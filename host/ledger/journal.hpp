// A ledger's history: a hash-chained entry for each index that signed, and for each other change to a key.
// docs/key-format.md specifies it.
#pragma once

#include "hashgrove/common.hpp"
#include "host/base/database.hpp"

namespace hashgrove {

/// The statements that add its table to a ledger.
std::vector<const char*> history_layout();

/// Within a transaction. It fills in each entry's number, time, user and link.
void append_to_history(const Database& ledger, std::vector<HistoryEntry> entries);
/// Within the transaction that adds the table: an entry for each key that the ledger has already.
void begin_history(const Database& ledger);

/// Visits every entry in order, and holds the chain against itself, against the keys' next indices, and
/// against a `known_head` from an earlier verdict. It does not keep signers waiting while `visit` runs.
ChainVerdict verify_history(const Database& ledger, const std::optional<std::string>& known_head,
                            const std::function<void(const HistoryEntry&)>& visit);

}  // namespace hashgrove
