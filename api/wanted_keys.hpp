// From BatchOptions to the batch that they ask for, alike for one process, a cluster and a server.
#pragma once

#include "hashgrove/keygen.hpp"
#include "host/batch/request.hpp"
#include "host/engine/engines.hpp"

namespace hashgrove::api {

/// What the options and the files that they name say. Reading it writes nothing.
struct WantedKeys {
  KeyList key_list;
  Keyring keyring;
  std::vector<Recipients> copies;  // those that all keys have: of the whole key, or of each share
  RecipientFiles files_in_manifest{};
  std::shared_ptr<const Maker> maker{};

  [[nodiscard]] bool names_recipients() const { return !copies.empty() || !keyring.empty(); }
  [[nodiscard]] RecipientFiles recipient_files() const;
};

/// Empty if earlier batches have every id, which it then says. The caller adds the passphrase or the default
/// identity.
std::optional<WantedKeys> read_wanted_keys(const Path& folder, const BatchOptions& options,
                                           const Events& events, bool on_cluster = false);

/// `out` is null if there is no such folder yet.
BatchRequest request_for(WantedKeys wanted, const BatchOptions& options, const Folder* out);

/// The part of a plan that needs no hardware. `adapt` sees the request before the folder is compared with it,
/// and `estimate` adds the work and the time of one set's parts that are to be made.
BatchPlan plan_files(
    const Path& out, const BatchOptions& options, const Events& events, bool on_cluster,
    const std::function<void(BatchRequest&)>& adapt,
    const std::function<void(const BatchRequest&, std::span<const std::uint32_t>, BatchPlan&)>& estimate);

/// plan_batch, for `workers` processes that each have such hardware.
BatchPlan plan_keys(const Path& out, const BatchOptions& options, const Events& events,
                    BackendOptions hardware, unsigned workers, bool on_cluster);

/// The caller's events with the options' own, shielded.
Events events_for(const BatchOptions& options, Events events);

/// Empty for the default.
std::optional<CheckLevel> level_named(const std::string& name);

/// The public half of the user's default identity, which must exist. If that is encrypted, it asks for the
/// passphrase: a stale .pub file beside it would lose the keys.
Recipients recipient_of_default_identity(const Events& events);

/// The same, but the identity is made if there is none and `out` holds no batch.
Recipients default_recipient(const Folder& out, const Events& events);

}  // namespace hashgrove::api
