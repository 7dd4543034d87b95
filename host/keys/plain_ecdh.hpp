// Opening an envelope with an EC key that is in a token.
//
// OpenSSL's CMS has the token run the X9.63 key derivation too, which SoftHSM and many cards cannot. Here the
// token only does the key agreement, and OpenSSL's primitives do the other steps of RFC 5753, 3.1.3.
#pragma once

#include "host/keys/identity.hpp"

namespace hashgrove {

/// As unseal(). It takes only what seal() makes.
SecretBytes unseal_by_plain_ecdh(ByteView envelope, const Identity& identity);

}  // namespace hashgrove
