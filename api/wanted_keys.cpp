#include "api/wanted_keys.hpp"

#include <format>

#include "api/guard.hpp"
#include "hashgrove/limits.hpp"
#include "host/base/unicode.hpp"
#include "host/batch/store.hpp"
#include "host/keys/find_opener.hpp"
#include "host/manifest/manifest.hpp"

namespace hashgrove::api {
namespace {

Manifest named_keys(const BatchOptions& options, bool has_common_recipient) {
  const ManifestFile& manifest = options.manifest;
  if (options.count && !options.ids.empty()) throw InputError("give a count or ids, not both");
  if (manifest.file && (options.count || !options.ids.empty()))
    throw InputError("a manifest takes no count, and no other ids");
  if (!manifest.file && (manifest.id_column || manifest.encoding || !manifest.ignored_columns.empty()))
    throw InputError("there are options for reading a manifest, but no manifest", Code::bad_usage);
  std::optional<ParameterSet> set;
  if (!options.params.empty()) set = find_parameter_set(options.params);
  if (manifest.file)
    return read_manifest(*manifest.file, {manifest.id_column, manifest.encoding, set, has_common_recipient,
                                          manifest.ignored_columns});
  if (!set) throw InputError("no parameter set is named", Code::set_needed);
  if (!options.count && options.ids.empty())
    throw InputError("there is no count, and the list of ids is empty");
  std::vector<std::string> ids = options.ids;
  for (std::string& id : ids) id = composed(id);
  return {
      KeyList::uniform(*set, options.count ? IdList::numbered(*options.count) : IdList::named(ids)), {}, {}};
}

void require_sound_layout(const BatchOptions& options) {
  if (const Shard shard = options.shard.value_or(Shard{});
      shard.index >= shard.count || shard.count > limits::shards)
    throw InputError(
        std::format("there is no shard {} of {}; the limit is {}", shard.index, shard.count, limits::shards));
  if (options.part_size == 0U || options.part_size > limits::records_in_part)
    throw InputError("a part holds from 1 to " + counted(limits::records_in_part, "key"));
}

/// Ids that an earlier batch has yet to make are its own too: finishing it would give them second keys, and
/// workers that start at different times must agree on what is left.
std::optional<KeyList> leave_out(KeyList key_list, const Path& earlier, const Path& out,
                                 const Events& events) {
  std::error_code unknown;
  // As when a pattern names all batches, and the command is run again.
  if (equivalent(earlier, out, unknown)) return key_list;
  const Folder folder = Folder::open(earlier);
  const BatchDescription description = read_description(folder);
  const std::uint32_t before = key_list.ids.size();
  std::optional<KeyList> rest;
  try {
    rest = without(std::move(key_list), description.ids);
  } catch (const InputError& error) {
    throw InputError("cannot exclude " + shown(earlier) + ": " + error.what(), error);
  }
  const std::uint32_t left_out = before - (rest ? rest->ids.size() : 0);
  events.note("Left out " + counted(left_out, "id") + " that " + shown(earlier) + " has.");
  if (const std::uint64_t made = BatchStore::open(folder, description)->keys_made_by_name();
      left_out > 0 && made < description.ids.size()) {
    events.warn(
        std::format("That batch is incomplete, with {} of its {}. Finish it, since its ids get no keys here.",
                    made, counted(description.ids.size(), "key")));
  }
  return rest;
}

void add_custody(WantedKeys& wanted, const BatchOptions& options, const Events& events) {
  if (options.quorum.value_or(1) > 1 && !wanted.keyring.empty())
    throw InputError("keys with a quorum take no recipients of their own from a manifest",
                     Code::invalid_quorum);
  if (!options.maker) return;
  wanted.maker = std::make_shared<const Maker>(*options.maker, events);
  events.note("Maker: " + wanted.maker->text());
}

}  // namespace

RecipientFiles WantedKeys::recipient_files() const {
  RecipientFiles files = Owners(copies).files();
  files.insert(files_in_manifest.begin(), files_in_manifest.end());
  return files;
}

std::optional<WantedKeys> read_wanted_keys(const Path& folder, const BatchOptions& options,
                                           const Events& events, bool on_cluster) {
  nonempty(folder, "the batch");
  require_sound_layout(options);
  level_named(options.check);
  const bool has_passphrase = options.passphrase || options.ask_passphrase;
  const std::size_t shares = options.share_recipients.size();
  if (on_cluster && has_passphrase) {
    throw InputError(
        "a run on a cluster takes no passphrase, since its key would cross the network in the clear. Seal to "
        "a recipient, and add a passphrase afterwards by resealing",
        Code::recipient_needed);
  }
  Manifest named = named_keys(options, has_passphrase || !options.recipients.empty() || shares > 0);
  if (options.manifest.file)
    events.note("The manifest has " + counted(named.key_list.ids.size(), "id") + ".");
  for (const std::string& note : named.notes) events.note("  " + note);
  for (const ParameterSet& set : named.key_list.sets) {
    if (shares > 0) require_shareable(set, shares);
  }
  WantedKeys wanted{std::move(named.key_list), std::move(named.keyring),
                    with_quorum(load_recipients(options.recipients, options.share_recipients), options.quorum,
                                has_passphrase),
                    std::move(named.recipient_files)};

  add_custody(wanted, options, events);
  for (const Path& earlier : options.excluded) {
    std::optional<KeyList> rest = leave_out(std::move(wanted.key_list), earlier, folder, events);
    if (!rest) {
      if (std::error_code unknown; is_directory(folder, unknown) && holds_batch(Folder::open(folder)))
        throw InputError("the excluded batches have every id, yet " + shown(folder) + " holds a batch",
                         Code::other_batch);
      events.note("Made no keys, and no batch: the earlier ones have every id.");
      return std::nullopt;
    }
    wanted.key_list = std::move(*rest);
  }
  if (!wanted.names_recipients() && !has_passphrase) {
    if (!options.use_default_identity)
      throw InputError("the keys have no recipient, and no passphrase", Code::recipient_needed);
    if (on_cluster || options.shard) {
      throw InputError(
          "a run on a cluster, or of one shard, never uses the default identity, since a cluster should hold "
          "no private key",
          Code::recipient_needed);
    }
  }
  cache_levels_for(wanted.key_list.sets, options.cache_nodes,
                   [&](std::size_t /*set*/) { return Owners(wanted.copies); });
  if (shares > 0)
    events.note(
        "Shares sign only with hashgrove: they cannot be exported, since no other signer would stop at a "
        "share's end.");
  return wanted;
}

Events events_for(const BatchOptions& options, Events events) {
  if (options.on_key) events.on_key = options.on_key;
  if (options.should_stop) events.should_stop = options.should_stop;
  return shielded(std::move(events), options.warn);
}

std::optional<CheckLevel> level_named(const std::string& name) {
  return name.empty() ? std::nullopt : std::optional(check_level_named(name));
}

BatchRequest request_for(WantedKeys wanted, const BatchOptions& options, const Folder* out) {
  BatchRequest request =
      make_request(std::move(wanted.key_list), std::move(wanted.keyring), Owners(wanted.copies),
                   {options.pack || options.part_size, options.part_size}, options.cache_nodes);
  if (const std::shared_ptr<const Maker> maker = wanted.maker) {
    set_maker(request.description.batch, maker->fingerprint());
    request.sign = [maker](const std::string& content) { return maker->sign(content); };
  }
  if (out != nullptr && !options.part_size) adopt_part_sizes(*out, request.description);
  return request;
}

Recipients recipient_of_default_identity(const Events& events) {
  const Path path = default_identity_path();
  const Identity identity = Identity::load(path, [&](const auto& attempt) {
    try_passphrase({}, {PassphraseQuestion::Purpose::open_identity, "your identity " + shown(path)}, events,
                   attempt);
  });
  try {
    return Recipients(identity.recipient().from_file(path));
  } catch (const InputError& error) {
    throw InputError("cannot seal to your identity, " + shown(path) + ": " + error.what(), error);
  }
}

Recipients default_recipient(const Folder& out, const Events& events) {
  const Path path = default_identity_path();
  if (path.empty())
    throw InputError("there is no default identity, because HOME is not set", Code::recipient_needed);
  std::error_code unreadable;
  if (!exists(symlink_status(path, unreadable))) {
    if (holds_batch(out)) {
      throw InputError(shown(out.path()) +
                           " already holds a batch, and a new identity could not open it. Restore " +
                           shown(path),
                       Code::other_batch);
    }
    out.require_writable();
    if (Identity::generate().save(path)) {
      events.warn("Made your identity, " + shown(path) +
                  ".\nBack it up: keys sealed to it are lost without it. It is not "
                  "encrypted, so whoever reads the file can open those keys.");
    }
  }
  // Whoever linked it may have been killed before syncing, and keys must not outlive it.
  Folder::open(path.parent_path()).sync();
  return recipient_of_default_identity(events);
}

}  // namespace hashgrove::api
