#include "host/ledger/export.hpp"

#include <format>

#include "host/util/text.hpp"

namespace hashgrove {
namespace {

/// The index at which the other signer goes on.
std::uint64_t exportable_index(const StoredKey& key, const std::optional<LedgerEntry>& entry,
                               const ExportOrder& order) {
  const std::optional<std::string> activated = key.marked(Marker::activated);
  const std::optional<std::string> exported = key.marked(Marker::exported);
  if (activated && !entry) {
    key.refuse("export", *activated +
                             ", and only that ledger knows its next index. Give it with --ledger; if it is "
                             "lost, run 'hashgrove activate' with --from first");
  }
  if (exported && !(entry && entry->exported()))
    key.refuse("export", *exported + ", and only that ledger knows at which index. Give it with --ledger");
  if ((exported || (entry && entry->exported())) && !order.again) {
    key.refuse("export",
               exported.value_or("it was exported before") +
                   ". Two copies that both sign allow forgery, so give --again only if the first has never "
                   "signed and never will");
  }
  const std::uint64_t next = entry ? entry->next_index : 0;
  if (next == key.record().end_index())
    key.refuse("export", "it is exhausted: every one of its indices has been used");
  if (const std::string cause = order.format.why_not(key.set(), next); !cause.empty())
    key.refuse("export", cause);
  return next;
}

/// Returns whether the marker was there already.
bool leave_export_marker(const StoredKey& key, const Ledger& ledger, const Workshop& workshop) {
  try {
    return !key.mark(Marker::exported, ledger.path());
  } catch (const InputError& error) {
    workshop.warn(
        std::string("No marker could be left beside the key, so only this ledger knows of the export: ") +
        error.what());
    return false;
  }
}

void retire(const StoredKey& key, const Ledger& ledger, const ExportOrder& order, std::uint64_t next,
            const Workshop& workshop) {
  bool was_known = false;
  ledger.update(key.record(), [&](const std::optional<LedgerEntry>& entry) {
    was_known = entry.has_value();
    if (exportable_index(key, entry, order) != next)
      key.refuse("export", "it has signed meanwhile; run the command again");
    return entry && entry->exported()
               ? *entry
               : LedgerEntry{0, key.record().end_index(), next, std::string(order.format.name)};
  });
  // The markers settle a race with an export or an activation through another ledger.
  const bool marked_before = leave_export_marker(key, ledger, workshop);
  if ((marked_before && !order.again) || (!was_known && key.marked(Marker::activated)))
    key.refuse("export", "it has just been exported or activated through another ledger");
}

void require_free_name(const Folder& folder, const Path& path) {
  if (folder.has(path.filename()))
    throw InputError(shown(path) + " exists, and is never replaced; choose another --out");
}

void publish_new(const Folder& folder, const Path& path, ByteView contents) {
  if (!folder.publish(path.filename(), contents, private_file_mode)) require_free_name(folder, path);
}

}  // namespace

Exported export_private_key(const StoredKey& key, const Identity& identity, const ExportOrder& order,
                            SigningBackends& backends, const SigningObserver& observer) {
  const PrivateFormat& format = order.format;
  if (const std::string cause = format.why_not(key.set(), 0); !cause.empty()) key.refuse("export", cause);
  const SigningKey opened = key.open(identity);
  if (key.is_share()) {
    key.refuse("export",
               "it is a share, and another signer would sign on past the share's end, into other shares' "
               "indices. Shares sign only with hashgrove");
  }

  std::optional<Ledger> ledger;
  if (key.set().stateful()) ledger.emplace(order.ledger);
  Exported result{ledger ? exportable_index(key, ledger->find(key.record()), order) : 0, {}};
  const Folder folder = Folder::create_for(order.out);
  require_free_name(folder, order.out);
  if (format.encode_cache != nullptr) {
    result.cache_file = order.out;
    if (order.out.extension() == ".prv") result.cache_file.replace_extension();
    result.cache_file += ".aux";
    require_free_name(folder, result.cache_file);
  }
  folder.require_writable();

  const std::unique_ptr<TreeStore> store = ledger ? ledger->tree_store(key.record()) : nullptr;
  const Workshop workshop{backends, store.get(), observer};
  KeyTrees trees(opened, workshop);
  const SecretBytes encoded = encode_private_key(format, trees, result.next_index, order.der);
  const Bytes cache = format.encode_cache != nullptr ? format.encode_cache(trees) : Bytes();

  if (ledger) retire(key, *ledger, order, result.next_index, workshop);
  try {
    if (!cache.empty()) publish_new(folder, result.cache_file, cache);
    publish_new(folder, order.out, encoded);
  } catch (const std::runtime_error&) {
    if (ledger)
      workshop.warn("The key is retired in the ledger, but was not written. Repeat the export with --again.");
    throw;
  }
  return result;
}

}  // namespace hashgrove
