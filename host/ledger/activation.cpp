#include "host/ledger/activation.hpp"

#include <format>

#include "host/util/text.hpp"

namespace hashgrove {
namespace {

void require_not_exported(const StoredKey& key, const std::optional<LedgerEntry>& entry) {
  if (const std::optional<std::string> exported = key.exported(entry))
    key.refuse("activate", *exported + ", and only the signer that got it knows its next index");
}

/// Returns why this may not be the key's only ledger, or nothing if the marker that it leaves is the first.
/// With `taking_over`, an earlier marker gets a line for this ledger, which shuts the earlier ones out.
std::string leave_activation_marker(const StoredKey& key, const Ledger& ledger, bool taking_over) {
  std::string earlier;
  try {
    if (key.activation().create(ledger)) return "";
    const Marker marker = key.activation();
    earlier = marker.says();
    if (taking_over) marker.add(ledger);
    return earlier;
  } catch (const InputError& error) {
    return (earlier.empty() ? "" : earlier + ", and ") +
           "no marker can be left beside it, so another ledger would not notice (" + error.what() + ")";
  }
}

}  // namespace

LedgerEntry activate(const StoredKey& key, const Identity& identity, const Path& ledger,
                     std::optional<std::uint64_t> from, const std::function<void(const std::string&)>& warn) {
  const v1::KeyRecord& record = key.record();
  if (!key.set().stateful()) key.refuse("activate", "SLH-DSA keeps no state, and signs without a ledger");
  std::ignore = key.open(identity);
  const std::uint64_t next = from.value_or(record.first_index());
  if (next < record.first_index() || next >= record.end_index()) {
    key.refuse("activate", std::format("index {} is not one of its own, which are {} to {}", next,
                                       record.first_index(), record.end_index() - 1));
  }

  const Ledger opened(ledger);
  return opened.update(record, [&](const std::optional<LedgerEntry>& entry) {
    require_not_exported(key, entry);
    if (entry) {
      key.refuse("activate",
                 std::format("it is in the ledger {} already, with next index {} and {} left", shown(ledger),
                             entry->next_index, counted(entry->signatures_left(), "signature")));
    }
    // The marker is durable before the entry, so that no key is ever active without one.
    if (const std::string doubt = leave_activation_marker(key, opened, from.has_value()); !doubt.empty()) {
      if (!from) {
        key.refuse("activate",
                   doubt +
                       ". If it will sign through no other ledger, give --from with an index above every "
                       "one that it has used");
      }
      if (warn) warn("Take care: " + doubt + ". From now on this key must sign through no other ledger.");
    }
    // An export through another ledger also leaves its marker and then looks for ours, so one of the two
    // gives way.
    require_not_exported(key, entry);
    return LedgerEntry{record.first_index(), record.end_index(), next, ""};
  });
}

}  // namespace hashgrove
