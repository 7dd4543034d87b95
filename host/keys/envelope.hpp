// DER CMS AuthEnvelopedData (RFC 5083) under AES-256-GCM, made and opened by OpenSSL.
#pragma once

#include <initializer_list>

#include "host/keys/identity.hpp"

namespace hashgrove {

/// Seals `parts`, joined. They go straight to the cipher, and are not copied.
Bytes seal(std::initializer_list<ByteView> parts, std::span<const Recipient> recipients);

/// The same under a secret key of 32 bytes, which the envelope names by `id`.
struct NamedSecret {
  ByteView key;
  std::string_view id;
};
Bytes seal(std::initializer_list<ByteView> parts, const NamedSecret& secret);

/// OpenSSL would also open unauthenticated envelopes, short tags and RSA without OAEP. This throws an
/// InputError for anything weaker than what seal() makes. It needs no secret.
void require_sound_envelope(ByteView envelope);

/// The text of the PassphraseId in a sound envelope, or nothing if it has no passphrase.
std::string passphrase_id_in(ByteView envelope);

/// Throws an InputError if the envelope is not sound, or does not open and authenticate.
SecretBytes unseal(ByteView envelope, const Identity& identity);
SecretBytes unseal(ByteView envelope, const NamedSecret& secret);

}  // namespace hashgrove
