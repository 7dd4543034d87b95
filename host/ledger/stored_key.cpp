#include "host/ledger/stored_key.hpp"

#include <format>

#include "host/formats/record.hpp"
#include "host/sealing/private_state.hpp"
#include "host/util/text.hpp"

namespace hashgrove {

StoredKey::StoredKey(Path path)
    : path_(std::move(path)), record_(read_record(path_)), set_(find_parameter_set(record_.params())) {}

SigningKey StoredKey::open(const Identity& identity) const {
  try {
    OpenedKey key = open_key(record_, identity);
    const v1::TreeCache& cache = key.rest.cache();
    return {{set_, to_bytes(as_bytes(record_.public_key()))},
            std::move(key.seed),
            cache.level(),
            to_bytes(as_bytes(cache.nodes()))};
  } catch (const InputError& error) {
    refuse("use", error.what());
  }
}

Obstacles StoredKey::obstacles(const Path& path, const Ledger* ledger,
                               const std::optional<LedgerEntry>& entry) const {
  Obstacles found;
  if (entry && entry->exported()) found.exported = "it was exported";
  if (const Marker marker = exportation(); marker.exists()) found.exported = marker.says();

  const Marker marker = activation();
  if (!marker.exists() || (entry && marker.names(ledger))) return found;
  const std::string take_over =
      "run 'hashgrove activate' with --from and an index above every one that it has used";
  // Either may be the stale one, since markers can come back from a backup too.
  if (entry) {
    found.other_ledger = std::format(
        "two ledgers have it, and only the one that was activated last may sign. In {0} its next index is "
        "{1}, but {2}. "
        "To go on in {0}, {3}",
        shown(path), entry->next_index, marker.says(), take_over);
    return found;
  }
  found.other_ledger = std::format(
      "it is not in the ledger {}, but {}. {}: go on with a spare share, or {}", shown(path), marker.says(),
      marker.names_a_ledger_at(path) ? "So that ledger was lost or replaced, or the activation was cut short"
                                     : "Give that ledger with --ledger. If it is lost",
      take_over);
  return found;
}

void StoredKey::refuse(const std::string& verb, const std::string& cause) const {
  throw InputError("cannot " + verb + " " + shown(path_) + ": " + cause);
}

}  // namespace hashgrove
