// Ownership of OpenSSL's objects, its errors, and the few primitives that several files use.
#pragma once

#include <openssl/bio.h>
#include <openssl/evp.h>
#include <openssl/x509.h>

#include <array>
#include <memory>
#include <string>

#include "kernels/bytes.hpp"

namespace hashgrove {

template <auto Free>
struct FreeWith {
  void operator()(auto* object) const { Free(object); }
};

template <class T, auto Free>
using Owned = std::unique_ptr<T, FreeWith<Free>>;

using Bio = Owned<BIO, BIO_free_all>;
using EvpKey = Owned<EVP_PKEY, EVP_PKEY_free>;
using Certificate = Owned<X509, X509_free>;
using PublicKeyInfo = Owned<X509_PUBKEY, X509_PUBKEY_free>;
using PrivateKeyInfo = Owned<PKCS8_PRIV_KEY_INFO, PKCS8_PRIV_KEY_INFO_free>;
using EncryptedKey = Owned<X509_SIG, X509_SIG_free>;  // PKCS#8's EncryptedPrivateKeyInfo

/// For calls that fail only if the machine does: throws a MachineError with OpenSSL's reason.
void check_openssl(bool succeeded, const char* doing);

template <class T>
T* check_openssl(T* object, const char* doing) {
  check_openssl(object != nullptr, doing);
  return object;
}

/// The reason that OpenSSL gives for its latest failure. It clears its errors.
std::string openssl_reason();

/// Stops OpenSSL from reading the configuration, and so the modules, of the place where it was built;
/// OPENSSL_CONF is still honoured. Also stops it from tearing itself down at exit, when gRPC's detached
/// threads may still be ending. For programs, before any other call.
void set_up_openssl();

/// Throws a MachineError if the library that was loaded is older than the one that the build asks for.
void require_current_openssl();

/// Reads `bytes` in place.
Bio reading_bio(ByteView bytes);
Bio writing_bio();
/// The same, but it wipes what it frees.
Bio secret_bio();
ByteView contents_of(BIO* memory_bio);

/// In numbers and dots.
std::string oid_text(const ASN1_OBJECT* object);

/// One block of PEM.
std::string in_pem(const std::string& label, ByteView contents);

/// The DER encoding of `object`, given its i2d function.
template <class T>
Bytes to_der(const T* object, int (*encode)(const T*, unsigned char**)) {
  unsigned char* encoded = nullptr;
  const int size = encode(object, &encoded);
  check_openssl(size > 0, "encoding DER");
  const std::unique_ptr<unsigned char, void (*)(void*)> owner(encoded,
                                                              [](void* memory) { OPENSSL_free(memory); });
  return {encoded, encoded + size};
}

/// PKCS#8 without parameters, whose key is `header` and then `key`. `algorithm` is a name or an OID.
PrivateKeyInfo private_key_info(const std::string& algorithm, ByteView header, ByteView key);

using Digest = std::array<std::uint8_t, 32>;

class Sha256Hasher {
 public:
  Sha256Hasher();
  Sha256Hasher& add(ByteView bytes);
  /// As its length in decimal, a colon and the value, so that no two lists of fields give the same bytes.
  Sha256Hasher& add_field(std::string_view value);
  Sha256Hasher& add_field(std::uint64_t number) { return add_field(std::to_string(number)); }
  /// Also starts the next hash.
  Digest finish();

 private:
  Owned<EVP_MD_CTX, EVP_MD_CTX_free> context_;
};

/// As Sha256Hasher::add_field writes it.
inline void append_field(std::string& fields, std::string_view value) {
  fields.append(std::to_string(value.size())).append(1, ':').append(value);
}

inline Digest sha256(ByteView bytes) { return Sha256Hasher().add(bytes).finish(); }

/// Has all of OpenSSL's generators take new entropy from the kernel before they are next used. A virtual
/// machine that was cloned has their state too, and only its kernel hears of that.
void reseed_generators();
/// From OpenSSL's private generator.
void fill_with_secret_random(std::span<std::uint8_t> bytes);
Bytes public_random(std::size_t size);
/// Below `bound`, near enough to uniform for sampling.
std::uint64_t random_below(std::uint64_t bound);

}  // namespace hashgrove
