// What formats.cpp chooses from. Each takes a key that its format can hold.
#pragma once

#include "host/signing/key_trees.hpp"

namespace hashgrove {

SecretBytes xmss_for_reference(KeyTrees& trees, std::uint64_t next_index);
SecretBytes xmss_for_botan(KeyTrees& trees, std::uint64_t next_index);
/// These two hold a tree traversal's state, which they have for index 0 alone.
SecretBytes xmss_for_fast_reference(KeyTrees& trees);
SecretBytes xmss_for_wolfssl(KeyTrees& trees);

inline constexpr const char* botan_hss_oid = "1.3.6.1.4.1.25258.1.13";
inline constexpr std::uint32_t pyhsslms_layout_mark = 0x11111111;

/// The eight bytes in which hash-sigs and wolfSSL name a set, one for each level.
Bytes compressed_types(const ParameterSet& set);
/// wolfSSL's too.
SecretBytes hss_for_hash_sigs(KeyTrees& trees, std::uint64_t next_index);
Bytes hash_sigs_aux(KeyTrees& trees);
SecretBytes hss_for_pyhsslms(KeyTrees& trees, std::uint64_t next_index);
SecretBytes hss_for_botan(KeyTrees& trees, std::uint64_t next_index);
SecretBytes hss_for_bouncy_castle(KeyTrees& trees, std::uint64_t next_index);

}  // namespace hashgrove
