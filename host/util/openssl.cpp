#include "host/util/openssl.hpp"

#include <openssl/err.h>
#include <openssl/rand.h>

#include <cstdlib>
#include <cstring>

#include "kernels/errors.hpp"

namespace hashgrove {

void check_openssl(bool succeeded, const char* doing) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  throw MachineError(std::string("OpenSSL failed while ") + doing + ": " +
                     (reason != nullptr ? reason : "it gave no reason"));
}

void set_up_openssl() {
  const bool configured = secure_getenv("OPENSSL_CONF") != nullptr;
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT | (configured ? 0 : OPENSSL_INIT_NO_LOAD_CONFIG), nullptr);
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

Sha256Hasher::Sha256Hasher() : context_(check_openssl(EVP_MD_CTX_new(), "starting a hash")) {
  check_openssl(EVP_DigestInit_ex2(context_.get(), EVP_sha256(), nullptr) == 1, "starting a hash");
}

Sha256Hasher& Sha256Hasher::add(ByteView bytes) {
  check_openssl(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1, "hashing");
  return *this;
}

Digest Sha256Hasher::finish() {
  Digest digest{};
  check_openssl(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr) == 1 &&
                    EVP_DigestInit_ex2(context_.get(), nullptr, nullptr) == 1,
                "hashing");
  return digest;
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
