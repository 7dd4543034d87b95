// The private key of an identity or a maker. It is loaded from a file, or through one of OpenSSL's providers,
// so that it can stay in an HSM or on a card.
#pragma once

#include <functional>

#include "hashgrove/passphrase.hpp"
#include "host/keys/encrypted_key.hpp"

namespace hashgrove {

/// Calls `attempt` with a passphrase, and perhaps again with another if that throws WrongPassphrase.
using AskPassphrase = std::function<void(const std::function<void(const Passphrase&)>& attempt)>;

/// `where` is a file as KeyFile reads it, or else a store URI. The result has a private key, and any
/// certificates that lie with it. `ask` is called only if a passphrase or a PIN is needed. `role` is for
/// errors: "an identity".
ArchiveContents load_private_key(const Path& where, const std::string& role, const AskPassphrase& ask);

/// At least one, from such a place.
std::vector<Certificate> load_certificates(const Path& where, const std::string& role);

struct PrivateHalf {
  PrivateKeyInfo plain;
  const EVP_PKEY* key;
  std::optional<Passphrase> protection;
  std::string appendix{};  // more PEM for the same file
};

struct PublicHalf {
  std::string suffix;
  std::string text;
};

/// Durably writes `path` (PKCS#8, mode 0600), and then the public half beside it. False, with nothing
/// written, if `path` exists. An InputError if only the public half does, since that means that the `noun`
/// was taken away.
[[nodiscard]] bool save_key_pair(const Path& path, const PrivateHalf& secret, const PublicHalf& known,
                                 const std::string& noun);

/// Whether it starts as a URI does, and no file has that name.
bool is_store_uri(const Path& where);
/// An InputError, which does not quote it, for a URI that has its PIN in it.
void require_no_pin_in(const Path& where);

}  // namespace hashgrove
