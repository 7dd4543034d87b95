#include "host/ledger/stored_key.hpp"

#include "host/sealing/private_state.hpp"
#include "host/storage/record.hpp"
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

std::optional<std::string> StoredKey::exported(const std::optional<LedgerEntry>& entry) const {
  if (const Marker marker = exportation(); marker.exists()) return marker.says();
  return entry && entry->exported() ? std::optional("it was exported") : std::nullopt;
}

std::optional<std::string> StoredKey::kept_elsewhere(const Path& path, const Ledger* ledger,
                                                     bool has_entry) const {
  const Marker marker = activation();
  if (has_entry) {
    // A marker that does not know this ledger at all may be an old one, from a backup.
    if (marker.ends_with(*ledger) || !marker.mentions(*ledger)) return std::nullopt;
    return "it has moved on from the ledger " + shown(path) +
           ", which must never sign with it again: " + marker.says();
  }
  if (!marker.exists()) return std::nullopt;
  const std::string opening = "it is not in the ledger " + shown(path) + ", but " + marker.says();
  const std::string if_lost = "go on with a spare share, or run 'hashgrove activate' with --from";
  if (marker.ends_with_a_ledger_at(path))
    return opening + ". So that ledger was lost or replaced, or the activation was cut short: " + if_lost;
  return opening + ". Give that ledger with --ledger; if it is lost, " + if_lost;
}

void StoredKey::refuse(const std::string& verb, const std::string& cause) const {
  throw InputError("cannot " + verb + " " + shown(path_) + ": " + cause);
}

}  // namespace hashgrove
