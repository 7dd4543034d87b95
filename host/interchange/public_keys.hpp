// Public keys as files: ours, and those that other programs write.
#pragma once

#include "host/base/files.hpp"
#include "host/base/openssl.hpp"
#include "host/keys/public_key_info.hpp"
#include "host/signing/keys.hpp"

namespace hashgrove {

/// From before RFC 9802. Botan still writes it, and reads no other.
inline constexpr const char* older_xmss_oid = "0.4.0.127.0.15.1.1.13.0";

/// What a raw key's bytes do not say. For any other form, they must agree with the file.
struct PublicKeyHints {
  std::optional<Family> family{};
  std::optional<ParameterSet> set{};
  bool bare = false;  // a raw LMS key may lack HSS's level count
};

/// From a SubjectPublicKeyInfo, a certificate or a chain, as KeyFile reads them; from OpenTitan's PEM; from a
/// key record; or from the raw key in binary or hex. The InputError says what is wrong with "it".
PublicKey parse_public_key(ByteView saved, const PublicKeyHints& hints = {});
/// These two are the same, with the path in any error.
PublicKey parse_public_key_of(const Path& path, ByteView saved, const PublicKeyHints& hints);
PublicKey read_public_key(const Path& path, const PublicKeyHints& hints = {});

/// Nothing if it is of another algorithm.
std::optional<PublicKey> hash_based_key(const X509_PUBKEY* info);
/// Whether keys of that set, or their signatures, go by that object identifier, now or in older programs.
bool identifies(const std::string& oid, const ParameterSet& set);
/// OpenTitan writes a raw SLH-DSA key under a label such as "RAW:SLH_DSA_SHA2_128s PUBLIC KEY", and earlier
/// wrote "RAW:SPHINCS+_SHA2_128s_simple PUBLIC KEY" for the same. It takes a label as KeyFile gives it, and
/// may return null.
const ParameterSet* set_in_raw_label(const std::string& label);

/// Publishes it under RFC 9909's identifier for that pre-hash. An InputError if its set has none for it.
void bind_to_prehash(PublicKey& key, const std::string& name);

/// In PEM. For XMSS it is the older form; XMSS^MT is an InputError.
std::string public_key_for_botan(const PublicKey& key);
/// Without HSS's level count. An InputError unless that is 1.
Bytes bare_lms_public_key(const PublicKey& key);
/// A definition in C. An InputError unless `symbol` is an identifier.
std::string c_array(const std::string& symbol, const std::string& comment, ByteView bytes);

/// OpenTitan's form of an SLH-DSA key in C: a macro with the key in little-endian words.
std::string opentitan_macro(const std::string& symbol, const PublicKey& key);

/// What goes before `size` bytes to make them a DER OCTET STRING.
Bytes octet_string_header(std::size_t size);

}  // namespace hashgrove
