#include "host/keys/public_key_info.hpp"

#include <openssl/pem.h>

#include <algorithm>

#include "host/base/openssl.hpp"
#include "host/base/text.hpp"

namespace hashgrove {
namespace {

constexpr const char* encoding_public_key = "encoding a public key";

}  // namespace

Bytes public_key_der(const std::string& oid, ByteView key) {
  const PublicKeyInfo info(check_openssl(X509_PUBKEY_new(), encoding_public_key));
  // Both calls hand their objects over to `info`.
  check_openssl(
      X509_PUBKEY_set0_param(info.get(), check_openssl(OBJ_txt2obj(oid.c_str(), 1), encoding_public_key),
                             V_ASN1_UNDEF, nullptr, nullptr, 0) == 1,
      encoding_public_key);
  void* bits = check_openssl(OPENSSL_memdup(key.data(), key.size()), encoding_public_key);
  X509_PUBKEY_set0_public_key(info.get(), static_cast<unsigned char*>(bits), static_cast<int>(key.size()));
  return to_der(info.get(), i2d_X509_PUBKEY);
}

std::string public_key_pem(const std::string& oid, ByteView key) {
  return in_pem(PEM_STRING_PUBLIC, public_key_der(oid, key));
}

std::string public_key_pem(const ParameterSet& set, ByteView key) {
  if (!set.layout.oid.empty()) return public_key_pem(set.layout.oid, key);
  std::string name = set.name;
  std::ranges::replace(name, '-', '_');
  return in_pem("RAW:" + name + " PUBLIC KEY", key);
}

}  // namespace hashgrove
