#include "host/interchange/export.hpp"

#include <algorithm>

#include "host/base/stopping.hpp"
#include "host/base/text.hpp"
#include "host/engine/check_level.hpp"
#include "host/ledger/evidence.hpp"

namespace hashgrove {
namespace {

/// For a key that the ledger does not have. The lack of an entry is no proof: the key may be a backup.
void require_vouched_for(const StoredKey& key, const Evidence& evidence, const ExportOrder& order) {
  const std::string activate_first = std::string(", and the ledger does not have it. First ") + activate_past;
  if (!evidence.activation().is_possible())
    key.refuse("export",
               "it is not a file in a folder, so no marker can show that it is unused" + activate_first,
               Code::key_in_doubt);
  if (const Evidence::Cause cause = evidence.may_have_signed())
    key.refuse("export", *cause + activate_first, Code::key_in_doubt);
  // An export that was cut short was vouched for when it began.
  if (order.unused || evidence.exportation().exists()) return;
  key.refuse("export", "it is not in the ledger " + shown(order.ledger) + ", so its next index is unknown",
             Code::key_use_unknown);
}

/// The index at which the other signer goes on.
std::uint64_t exportable_index(const StoredKey& key, const Evidence& evidence, const ExportOrder& order) {
  if (const Evidence::Cause cause = evidence.retired())
    key.refuse("export", *cause + ", for good", Code::key_retired);
  const std::optional<LedgerEntry>& entry = evidence.entry();
  const Evidence::Cause exported = evidence.exported();
  const bool was_cut_short = evidence.is_from_this_ledger(evidence.exportation()) &&
                             evidence.spent().next_index == (entry ? entry->next_index : 0);
  const bool exported_here = (entry && entry->exported()) || was_cut_short;
  if (exported && !exported_here)
    key.refuse("export", *exported + ", and only that ledger, as it was then, can repeat the export",
               Code::key_exported);
  if (const std::optional<Note> doubt = evidence.not_in_charge())
    key.refuse("export", doubt->text, doubt->code, doubt->fields);
  if (!entry) require_vouched_for(key, evidence, order);
  if (exported && !order.again)
    key.refuse("export", *exported + ". Two copies that both sign allow forgery", Code::key_exported,
               {{"repeatable", "yes"}});
  const std::uint64_t next = entry ? entry->next_index : 0;
  if (next < key.record().spent_below()) {
    key.refuse("export",
               "the ledger has it at the next index " + std::to_string(next) +
                   ", but it has signed elsewhere since, and was imported with " +
                   std::to_string(key.record().spent_below()),
               Code::index_spent);
  }
  if (order.unused && next > 0)
    key.refuse("export", "it is not unused: its next index is " + std::to_string(next),
               Code::option_not_applicable, {{"option", "unused"}});
  if (next == key.record().end_index())
    key.refuse("export", "it is exhausted: every one of its indices has been used", Code::key_exhausted);
  if (const std::string cause = order.format.why_not(key.set(), next); !cause.empty())
    key.refuse("export", cause);
  return next;
}

/// Nothing if there is one already, or can be none.
std::optional<Path> leave_export_marker(const StoredKey& key, const Evidence& evidence,
                                        const MarkerNote& note, const SigningContext& context) {
  try {
    return evidence.exportation().exists() ? std::nullopt : evidence.exportation().leave_next(note);
  } catch (const InputError& error) {
    const std::string cause = std::string("no marker can be left beside it (") + error.what() + ")";
    if (!evidence.entry())
      key.refuse("export", cause + ", so it would still pass for unused. First " + activate_past,
                 Code::key_in_doubt);
    context.events.warn("Only this ledger knows of the export, since " + cause + ".");
    return std::nullopt;
  }
}

void record_export(const StoredKey& key, const Ledger& ledger, const ExportOrder& order, std::uint64_t next,
                   const SigningContext& context) {
  update_entry(key, ledger, {"exported"}, [&](const Evidence& evidence) {
    if (exportable_index(key, evidence, order) != next)
      key.refuse("export", "it has signed meanwhile; run the command again");
    // The marker is durable before the entry, so that no other ledger can activate a key that this one has
    // exported. Another ledger may have left one of its own meanwhile. It also looks again, so at least one
    // of the two gives way.
    const std::optional<Path> marker = leave_export_marker(key, evidence, note_of(ledger, next), context);
    try {
      ExportOrder repeated = order;
      repeated.again = true;
      exportable_index(key, Evidence(key, ledger), repeated);
    } catch (const InputError&) {
      if (marker) remove(*marker);
      throw;
    }
    const std::optional<LedgerEntry>& entry = evidence.entry();
    return entry && entry->exported()
               ? *entry
               : LedgerEntry{0, key.record().end_index(), next, std::string(order.format.name)};
  });
}

/// One that does not run the code of `maker`, whose lasting fault would only repeat.
std::string backend_unlike(const std::string& maker, const Backend& usual, TreeKind kind) {
  const auto stands_apart = [](const std::string& name) { return name == "cuda" || name == "reference"; };
  if (stands_apart(maker) || stands_apart(usual.name())) return maker == usual.name() ? "cpu" : usual.name();
  if (std::ranges::count(backend_names(), maker) == 0) return usual.name();
  const BackendOffer here = try_backend(maker);
  return here.backend ? open_other_cpu_backend(*here.backend, {.fastest_for = kind})->name() : usual.name();
}

/// Throws a MismatchError unless every leaf of the seed leads to the public key.
void rebuild(const SigningKey& key, const std::string& maker, const SigningContext& context) {
  const ParameterSet& set = key.set();
  const Backend& usual = context.backends.builder(set.kind, std::uint64_t{1} << set.tree_height());
  SigningBackends other(backend_unlike(maker, usual, set.kind),
                        std::max(usual.host_threads(), usual.concurrency()));
  KeyTrees(key, {other, nullptr, context.events}).top().require_seed_of_all();
}

void require_free_name(const Folder& folder, const Path& path) {
  if (folder.has(path.filename()))
    throw InputError(shown(path) + " exists, and is never replaced", Code::output_taken);
}

}  // namespace

Exported export_private_key(const StoredKey& key, const Opener& opener, const ExportOrder& order,
                            SigningBackends& backends, const Events& events) {
  const Format& format = order.format;
  if (const std::string cause = format.why_not(key.set(), 0); !cause.empty()) key.refuse("export", cause);
  const SigningKey opened = key.open(opener);
  if (key.is_share()) {
    key.refuse("export",
               "it is a share, and another signer would sign on past the share's end, into other shares' "
               "indices. Shares sign only with hashgrove");
  }

  std::optional<Ledger> ledger;
  Exported result{0, {}};
  if (key.set().stateful()) {
    if (Ledger::exists(order.ledger)) ledger.emplace(order.ledger);
    result.next_index =
        exportable_index(key, Evidence(key, order.ledger, ledger ? &*ledger : nullptr), order);
  }
  const Folder folder = Folder::create_for(order.out);
  require_free_name(folder, order.out);
  folder.require_writable();
  if (key.set().stateful() && !ledger) ledger.emplace(order.ledger);

  const std::unique_ptr<TreeStore> store = ledger ? ledger->tree_store(key.record()) : nullptr;
  const SigningContext context{backends, store.get(), events};
  KeyTrees trees(opened, context);
  // Another signer may never notice a wrong leaf, and the key could not come back.
  if (!was_built_twice(key.record().check())) rebuild(opened, key.record().backend(), context);
  const SecretBytes encoded = encode_private_key(format, trees, result.next_index, order.der);
  Bytes cache;
  if (format.encode_cache != nullptr) {
    result.cache_file = order.out;
    if (order.out.extension() == ".prv") result.cache_file.replace_extension();
    result.cache_file += format.cache_extension;
    cache = format.encode_cache(trees);
    // An export that was cut short may have written it already.
    if (!holds_exactly(result.cache_file, cache)) require_free_name(folder, result.cache_file);
  }

  end_if_stopped(events.should_stop);
  // A repeat changes nothing, so even a copy of the ledger serves for it.
  const std::optional<LedgerEntry> entry = ledger ? ledger->find(key.record()) : std::nullopt;
  const bool is_repeat = order.again && entry && entry->exported() && entry->next_index == result.next_index;
  if (ledger && !is_repeat) record_export(key, *ledger, order, result.next_index, context);
  try {
    // hash-sigs ignores a cache that is not its key's.
    if (!cache.empty()) std::ignore = folder.publish(result.cache_file.filename(), cache, private_file_mode);
    if (!folder.publish_secret(order.out.filename(), encoded))
      throw InputError(shown(order.out) + " appeared meanwhile, and was left alone");
  } catch (const std::runtime_error&) {
    if (ledger)
      context.events.warn("The ledger has the key as exported, but it was not written.", Code::key_exported,
                          {{"repeatable", "yes"}});
    throw;
  }
  return result;
}

}  // namespace hashgrove
