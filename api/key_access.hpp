// From a KeyAccess to what it names.
#pragma once

#include "api/guard.hpp"
#include "hashgrove/signing.hpp"
#include "host/batch/key_source.hpp"
#include "host/interchange/public_keys.hpp"
#include "host/keys/find_opener.hpp"
#include "host/ledger/signer.hpp"

namespace hashgrove::api {

inline StoredKey key_of(const KeyAccess& access) {
  return find_key(nonempty(access.key, "the key"), access.id);
}

/// All that `access.key` holds, or only the key `access.id`.
KeySource source_of(const KeyAccess& access);

Opener opener_of(const StoredKey& key, const KeyAccess& access, const Events& events);

/// As it is to stand in a request or a certificate, which an InputError says if it cannot.
PublicKey published_key(const v1::KeyRecord& record, const std::optional<std::string>& prehash = {});

inline Path ledger_at(const std::optional<Path>& named) {
  return named ? nonempty(*named, "the ledger") : default_ledger_path();
}

/// With a warning if the key is active and has few signatures left.
KeyStatus status_of(const StoredKey& key, const Path& ledger, const Events& events);
void warn_if_few_left(const LedgerEntry& entry, const Events& events);
void warn_if_few_left(const ParameterSet& counted_set, std::uint64_t left, const Events& events);

/// `form`, with the pre-hash that the key is published for. An InputError if it does not fit the key.
SignatureForm form_for(const PublicKey& key, SignatureForm form);
/// What a file holds in that form: its bytes, as `open` reads them, or the digest that it spells.
Message message_in(const Path& file, const SignatureForm& form, Message (*open)(const Path&));
/// An InputError if they do not fit the set.
SignOptions sign_options_for(const ParameterSet& set, const SignatureForm& form,
                             const SigningOptions& options);

PublicKeyHints hints_of(const RawKey& raw, bool bare);
/// The bytes of a file that has a public key in any form, or of the record `id` of a source.
SecretBytes read_public_source(const Path& path, const std::optional<std::string>& id);

}  // namespace hashgrove::api
