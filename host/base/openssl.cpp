#include "host/base/openssl.hpp"

#include <openssl/err.h>
#include <openssl/rand.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include <openssl/pem.h>
#include "hashgrove/errors.hpp"
#include "host/base/text.hpp"

namespace hashgrove {

std::string openssl_reason() {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "it gave no reason";
}

void check_openssl(bool succeeded, const char* doing) {
  if (!succeeded) throw MachineError(std::string("OpenSSL failed while ") + doing + ": " + openssl_reason());
}

void set_up_openssl() {
  const bool configured = secure_getenv("OPENSSL_CONF") != nullptr;
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT | (configured ? 0 : OPENSSL_INIT_NO_LOAD_CONFIG), nullptr);
}

void require_current_openssl() {
  if (std::tuple(OPENSSL_version_major(), OPENSSL_version_minor(), OPENSSL_version_patch()) >=
      std::tuple(3U, 6U, 3U))
    return;
  throw MachineError(std::string("OpenSSL ") + OpenSSL_version(OPENSSL_VERSION_STRING) +
                     " has flaws in reading sealed keys; hashgrove needs 3.6.3 or later");
}

Bio reading_bio(ByteView bytes) {
  const void* data = bytes.empty() ? static_cast<const void*>("") : bytes.data();
  return Bio(check_openssl(BIO_new_mem_buf(data, static_cast<int>(bytes.size())), "reading memory"));
}

Bio writing_bio() { return Bio(check_openssl(BIO_new(BIO_s_mem()), "allocating a buffer")); }

Bio secret_bio() { return Bio(check_openssl(BIO_new(BIO_s_secmem()), "allocating a buffer")); }

ByteView contents_of(BIO* memory_bio) {
  char* data = nullptr;
  const long size = BIO_get_mem_data(memory_bio, &data);
  return {reinterpret_cast<const std::uint8_t*>(data), static_cast<std::size_t>(size)};
}

std::string oid_text(const ASN1_OBJECT* object) {
  std::array<char, 128> text{};
  OBJ_obj2txt(text.data(), text.size(), object, 1);
  return text.data();
}

std::string in_pem(const std::string& label, ByteView contents) {
  const Bio pem = writing_bio();
  check_openssl(
      PEM_write_bio(pem.get(), label.c_str(), "", contents.data(), static_cast<long>(contents.size())) > 0,
      "encoding PEM");
  return std::string(as_text(contents_of(pem.get())));
}

PrivateKeyInfo private_key_info(const std::string& algorithm, ByteView header, ByteView key) {
  constexpr const char* doing = "encoding a private key";
  const std::size_t size = header.size() + key.size();
  PrivateKeyInfo info(check_openssl(PKCS8_PRIV_KEY_INFO_new(), doing));
  // `info` takes this over, and wipes it.
  auto* contents = static_cast<std::uint8_t*>(check_openssl(OPENSSL_malloc(size), doing));
  std::ranges::copy(key, std::ranges::copy(header, contents).out);
  check_openssl(PKCS8_pkey_set0(info.get(), check_openssl(OBJ_txt2obj(algorithm.c_str(), 0), doing), 0,
                                V_ASN1_UNDEF, nullptr, contents, static_cast<int>(size)) == 1,
                doing);
  return info;
}

Sha256Hasher::Sha256Hasher() : context_(check_openssl(EVP_MD_CTX_new(), "starting a hash")) {
  // Looking it up takes longer than a short hash does.
  static const EVP_MD* const function =
      check_openssl(EVP_MD_fetch(nullptr, "SHA2-256", nullptr), "starting a hash");
  check_openssl(EVP_DigestInit_ex2(context_.get(), function, nullptr) == 1, "starting a hash");
}

Sha256Hasher& Sha256Hasher::add(ByteView bytes) {
  check_openssl(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1, "hashing");
  return *this;
}

Sha256Hasher& Sha256Hasher::add_field(std::string_view value) {
  return add(as_bytes(std::to_string(value.size()) + ":")).add(as_bytes(value));
}

Digest Sha256Hasher::finish() {
  Digest digest{};
  check_openssl(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr) == 1 &&
                    EVP_DigestInit_ex2(context_.get(), nullptr, nullptr) == 1,
                "hashing");
  return digest;
}

// Each thread's generators reseed from the primary one when they see that it has been reseeded.
void reseed_generators() {
  constexpr const char* doing = "reseeding the random generator";
  constexpr int from_the_source = 1;
  check_openssl(EVP_RAND_reseed(check_openssl(RAND_get0_primary(nullptr), doing), from_the_source, nullptr, 0,
                                nullptr, 0) == 1,
                doing);
}

void fill_with_secret_random(std::span<std::uint8_t> bytes) {
  constexpr unsigned strength_bits = 256;
  check_openssl(RAND_priv_bytes_ex(nullptr, bytes.data(), bytes.size(), strength_bits) == 1,
                "drawing a seed");
}

Bytes public_random(std::size_t size) {
  Bytes bytes(size);
  check_openssl(RAND_bytes_ex(nullptr, bytes.data(), size, 0) == 1, "drawing random bytes");
  return bytes;
}

std::uint64_t random_below(std::uint64_t bound) {
  std::uint64_t value = 0;
  std::memcpy(&value, public_random(sizeof value).data(), sizeof value);
  return value % bound;
}

}  // namespace hashgrove
