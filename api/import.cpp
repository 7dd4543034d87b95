// Taking a private key over from another signer.
#include <cmath>
#include <format>

#include "api/key_access.hpp"
#include "api/sealing_passphrase.hpp"
#include "api/wanted_keys.hpp"
#include "hashgrove/interchange.hpp"
#include "hashgrove/limits.hpp"
#include "host/base/text.hpp"
#include "host/base/unicode.hpp"
#include "host/batch/store.hpp"
#include "host/interchange/formats.hpp"
#include "host/keys/generate.hpp"
#include "host/keys/record.hpp"
#include "host/ledger/witness.hpp"

namespace hashgrove::api {
namespace {

PeerKey read_peer_key(const Path& file, const Format& format, const ImportOptions& options) {
  const StackWiper wiper;
  const std::optional<ParameterSet> named =
      options.params.empty() ? std::nullopt : std::optional(find_parameter_set(options.params));
  const auto saved = read_file<SecretBytes>(file, limits::record_bytes);
  try {
    if (saved.empty()) throw InputError("it is empty");
    PeerKey key = format.decode(saved, named ? &*named : nullptr);
    if (named && named->name != key.set.name)
      throw InputError("it is a key of " + key.set.name + ", and not of " + named->name);
    if (key.set.stateful() && key.next_index >= key.set.index_count())
      throw InputError("it is exhausted, or its index is damaged: no index is left that could sign here",
                       Code::key_exhausted);
    return key;
  } catch (const InputError& error) {
    throw InputError(std::format("cannot import {} as {}: {}", shown(file), format.name, error.what()),
                     error);
  }
}

/// hash-sigs and pyhsslms keep NAME.pub beside NAME.prv, and neither has the root in the private key.
std::optional<Path> public_key_file(const Path& file, const PeerKey& key, const ImportOptions& options) {
  const Path beside = Path(file).replace_extension(".pub");
  const bool is_usual = key.root.empty() && file.extension() == ".prv" && name_is_taken(beside);
  return is_usual && !options.public_key ? beside : options.public_key;
}

/// All but the root can be compared before the tree is built.
void take_root_from(const Path& public_key, const Path& file, PeerKey& key) {
  const Bytes stated =
      read_public_key(public_key, {.set = key.set, .bare = key.set.family == Family::hss}).raw;
  const ByteView root = key.set.root_of(stated);
  if (key.set.public_key(key.seed, root) != stated ||
      (!key.root.empty() && !std::ranges::equal(root, key.root)))
    throw InputError(shown(public_key) + " is not the public key of " + shown(file));
  key.root = to_bytes(root);
}

void require_free(const Path& out, const std::string& id) {
  std::error_code unknown;
  if (is_directory(out, unknown) && holds_batch(Folder::open(out)))
    throw InputError(shown(out) + " holds a batch, to which an imported key would be a stranger",
                     Code::output_taken);
  for (const char* extension : {".key", ".pub"}) {
    if (name_is_taken(out / (id + extension)))
      throw InputError(shown(out / (id + extension)) + " exists, and is never replaced", Code::output_taken);
  }
}

v1::KeyRecord rebuild_and_seal(const Path& file, const PeerKey& key, const std::string& id,
                               const Owners& owners, const ImportOptions& options, const Events& events) {
  const unsigned cache_level = choose_cache_level(key.set, options.cache_nodes, owners);
  Engines engines(options.hardware.backend, {.threads = options.hardware.threads, .work = key.set.key_work()},
                  std::nullopt, events);
  const Engine& engine = engines.for_kind(key.set.kind);
  v1::KeyRecord record;
  const auto seal = [&](std::span<const BuiltKey> built) {
    if (!key.root.empty() && !std::ranges::equal(key.set.root_of(built[0].public_key), key.root)) {
      throw InputError(
          "cannot import " + shown(file) +
          ": its seed does not give its public key. Either it is damaged or of another set, or its " +
          "one-time keys were derived in another way than the standard's, as older signers do");
    }
    record =
        seal_key(built[0], id, key.set, engine, owners, {options.format, key.next_index, key.foreign_trees});
  };
  const auto stored_seed = [&](std::uint64_t /*number*/, std::span<std::uint8_t> seed) {
    std::ranges::copy(key.seed, seed.begin());
  };
  const auto progress = [&](std::uint64_t leaves) {
    events.progress("rebuilding",
                    std::ldexp(static_cast<double>(leaves), -static_cast<int>(key.set.tree_height())), 1);
  };
  build_keys(engine,
             {.set = key.set, .count = 1, .seeds = stored_seed, .deliver = seal, .cache_level = cache_level},
             {.progress = progress});
  return record;
}

/// So that an older file of the same key, whether it was imported before or is later, does not sign below it.
/// Returns whether the ledger knows better than this file.
bool tell_ledger(const v1::KeyRecord& record, const Path& path, const Events& events) {
  try {
    if (record.spent_below() > 0)
      Ledger(path).while_locked(
          [&] { SpentMark::beside_ledger(path, record).raise_to(record.spent_below()); });
  } catch (const InputError& error) {
    events.warn(std::string("No ledger has learnt which indices are spent: ") + error.what() + ".");
  }
  const std::uint64_t known = Witness(path).next_index_of(record).value_or(0);
  if (known == record.end_index()) {
    events.warn(
        "Your ledger has this key as exported, retired or exhausted, so it will not sign on this account.");
  } else if (known > record.spent_below()) {
    events.warn(std::format("The file is out of date: your ledger knows that the indices below {} are spent.",
                            known));
  }
  return known > record.spent_below();
}

ImportResult import_file(const Path& file, const Path& out, const ImportOptions& options,
                         const Events& events) {
  const Format& format = find_format(options.format);
  if (!format.is_private())
    throw InputError(in_quotes(options.format) +
                     " is a format of public keys, and only a private key can be imported");
  const std::string id = IdList::named({composed(options.id)}).at(0);
  SealingPassphrase passphrase(options, out, events);
  require_free(out, id);
  std::vector<Recipients> copies =
      with_quorum(load_recipients(options.recipients, {}), options.quorum, passphrase.is_wanted());
  PeerKey key = read_peer_key(file, format, options);
  note_if_draft(key.set, events);
  if (const std::optional<Path> public_key = public_key_file(file, key, options))
    take_root_from(*public_key, file, key);
  if (copies.empty() && !passphrase.is_wanted() && !options.use_default_identity)
    throw InputError("the key has no recipient, and no passphrase", Code::recipient_needed);

  const std::optional<PassphraseKey> sealing_key = passphrase.key_for(std::nullopt);
  const Folder folder = Folder::create(out);
  folder.require_writable();
  copies = with_passphrase(std::move(copies), sealing_key);
  if (copies.empty()) copies.push_back(default_recipient(folder, events));
  const Owners owners(copies);
  for (const std::string& fingerprint : owners.fingerprints())
    events.note("Recipient: " +
                recipient_text(fingerprint, sealing_key ? sealing_key->id_text() : "", owners.files()));
  const v1::KeyRecord record = rebuild_and_seal(file, key, id, owners, options, events);
  end_if_stopped(events.should_stop);
  const bool is_outdated = key.set.stateful() && tell_ledger(record, ledger_at(options.ledger), events);
  if (BatchStore::for_single_keys(folder)->add({&record, 1}, {}).made == 0) require_free(out, id);

  if (key.root.empty()) {
    events.warn(
        "Take care: the file has no public key to compare with, so damage to it would not show. Compare the "
        "key's public key with the one that verifiers have.",
        Code::key_unconfirmed);
  }
  if (key.skipped > 0) {
    events.warn(std::format(
        "The other signer drew its lower trees at random, so the key goes on from the next leaf of its top "
        "tree. That leaves out {}.",
        counted(key.skipped, "signature")));
  }
  if (key.set.family == Family::hss && key.set.layers.size() > 1 && options.params.empty())
    events.note(
        "An HSS public key does not name its lower levels, so see that the set is the one that you expect.");
  return {info_of(record), out / (id + ".key"),
          key.set.stateful() ? std::optional(key.next_index) : std::nullopt, !key.root.empty(), is_outdated};
}

}  // namespace

ImportResult import_key(const Path& file, const Path& out, const ImportOptions& options,
                        const Events& events) {
  return guarded([&] {
    return import_file(nonempty(file, "the private key"), nonempty(out, "the folder for the key"), options,
                       stoppable(shielded(events)));
  });
}

}  // namespace hashgrove::api
