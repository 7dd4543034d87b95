// Reading the private keys that other signers have stored. An InputError says what is wrong with "it".
#pragma once

#include "host/base/wire.hpp"
#include "host/signing/keys.hpp"

namespace hashgrove {

struct PeerKey {
  ParameterSet set;
  SecretBytes seed;
  Bytes root{};  // empty if the file has none
  std::uint64_t next_index = 0;
  std::uint64_t skipped = 0;   // indices below that one which the other signer would still have used
  bool foreign_trees = false;  // as in a KeyRecord
};

/// The set that the user has named, or null. Some formats need it.
using NamedSet = const ParameterSet*;

/// The plain build's, or the fast one's, which is also that of liboqs.
PeerKey read_xmss_reference(ByteView saved, NamedSet named);
PeerKey read_xmss_reference_fast(ByteView saved, NamedSet named);
PeerKey read_wolfssl(ByteView saved, NamedSet named);
PeerKey read_hash_sigs(ByteView saved, NamedSet named);
PeerKey read_pyhsslms(ByteView saved, NamedSet named);
/// PKCS#8 says whose it is, so one reader takes Botan's, Bouncy Castle's and the standard's.
PeerKey read_pkcs8(ByteView saved, NamedSet named);
PeerKey read_fips_205(ByteView saved, NamedSet named);
PeerKey read_opentitan(ByteView saved, NamedSet named);

// What those choose from.
PeerKey read_xmss_of_wolfssl(ByteView saved, const ParameterSet& set);
PeerKey read_xmss_of_botan(ByteView key);
PeerKey read_hss_of_wolfssl(ByteView saved, const ParameterSet& set);
PeerKey read_hss_of_botan(ByteView key);
PeerKey read_hss_of_bouncy_castle(ByteView key);

[[noreturn]] void refuse_size(std::size_t found, const std::string& what, std::size_t expected);
/// Unless the fields that were taken are all there, and are all that is.
void require_all_taken(const FieldReader& fields);

}  // namespace hashgrove
