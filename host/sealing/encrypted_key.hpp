// Private keys under a passphrase, as standard encrypted PKCS#8 (RFC 5958 and RFC 8018).
#pragma once

#include <string>

#include "host/passphrase/passphrase.hpp"
#include "host/util/openssl.hpp"

namespace hashgrove {

/// PBES2 with scrypt (RFC 7914) and AES-256-CBC. The result has been seen to decrypt.
EncryptedKey encrypt_key(EVP_PKEY* key, const Passphrase& passphrase);

/// Empty if it is PBES2, with costs within the limits. Otherwise it is a sentence about "it".
std::string why_not_decrypt(const EncryptedKey& encrypted);

/// Throws WrongPassphrase if it does not decrypt. Nothing in the format tells that from damage.
EvpKey decrypt_key(const EncryptedKey& encrypted, const Passphrase& passphrase);

}  // namespace hashgrove
