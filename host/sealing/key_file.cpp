#include "host/sealing/key_file.hpp"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/pem.h>

#include <algorithm>

#include "host/util/text.hpp"

namespace hashgrove {
namespace {

/// Finding nothing is an answer here, and must not be taken for the reason of a later failure.
template <class T>
T* without_errors(T* object) {
  ERR_clear_error();
  return object;
}

Certificate next_certificate(BIO* in, bool is_pem) {
  return Certificate(without_errors(is_pem ? PEM_read_bio_X509_AUX(in, nullptr, refuse_passphrase, nullptr)
                                           : d2i_X509_bio(in, nullptr)));
}

}  // namespace

KeyFile::KeyFile(ByteView saved) {
  const auto text = plain_text<SecretBytes>(saved);
  std::string_view rest = as_text(text);
  is_pem_ = rest.find("-----BEGIN ") != std::string_view::npos;
  if (!is_pem_) {
    bytes_.assign(saved.begin(), saved.end());
    return;
  }
  bytes_.reserve(text.size() + 1);
  while (!rest.empty()) {
    const std::size_t end = std::min(rest.find('\n'), rest.size() - 1) + 1;
    if (const std::string_view line = trimmed(rest.substr(0, end)); !line.empty()) {
      bytes_.insert(bytes_.end(), line.begin(), line.end());
      bytes_.push_back('\n');
    }
    rest.remove_prefix(end);
  }
}

std::size_t KeyFile::count(std::string_view text) const {
  const std::string_view pem = is_pem_ ? as_text(bytes_) : "";
  std::size_t found = 0;
  for (std::size_t at = pem.find(text); at != std::string_view::npos; at = pem.find(text, at + 1)) ++found;
  return found;
}

Certificate KeyFile::certificate() const { return next_certificate(reading_bio(bytes_).get(), is_pem_); }

std::vector<Certificate> KeyFile::certificates() const {
  const Bio in = reading_bio(bytes_);
  std::vector<Certificate> found;
  while (Certificate next = next_certificate(in.get(), is_pem_)) found.push_back(std::move(next));
  return found;
}

EvpKey KeyFile::public_key() const {
  const Bio in = reading_bio(bytes_);
  return EvpKey(without_errors(is_pem_ ? PEM_read_bio_PUBKEY(in.get(), nullptr, refuse_passphrase, nullptr)
                                       : d2i_PUBKEY_bio(in.get(), nullptr)));
}

EvpKey KeyFile::private_key() const {
  if (is_pem_) {
    return EvpKey(without_errors(
        PEM_read_bio_PrivateKey(reading_bio(bytes_).get(), nullptr, refuse_passphrase, nullptr)));
  }
  const unsigned char* der = bytes_.data();
  return EvpKey(bytes_.empty()
                    ? nullptr
                    : without_errors(d2i_AutoPrivateKey(nullptr, &der, static_cast<long>(bytes_.size()))));
}

EncryptedKey KeyFile::encrypted_key() const {
  const Bio in = reading_bio(bytes_);
  return EncryptedKey(without_errors(is_pem_
                                         ? PEM_read_bio_PKCS8(in.get(), nullptr, refuse_passphrase, nullptr)
                                         : d2i_PKCS8_bio(in.get(), nullptr)));
}

std::string fingerprint_of(EVP_PKEY* key) {
  if (EVP_PKEY_is_a(key, "EC") == 1) {
    check_openssl(EVP_PKEY_set_utf8_string_param(key, OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT,
                                                 "uncompressed") == 1 &&
                      EVP_PKEY_set_utf8_string_param(key, OSSL_PKEY_PARAM_EC_ENCODING, "named_curve") == 1,
                  "encoding an EC key");
  }
  return to_hex(sha256(to_der(key, i2d_PUBKEY)));
}

}  // namespace hashgrove
