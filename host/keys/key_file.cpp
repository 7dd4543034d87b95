#include "host/keys/key_file.hpp"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <algorithm>

#include "host/base/der.hpp"
#include "host/base/text.hpp"
#include "host/keys/other_forms.hpp"

namespace hashgrove {
namespace {

constexpr std::string_view pem_start = "-----BEGIN ";

/// Null if `der` does not start with such an object, and otherwise it moves past it. Finding nothing is an
/// answer here, and must not be taken for the reason of a later failure.
template <class Pointer, class Decode>
Pointer take_der(ByteView& der, const Decode& decode) {
  const unsigned char* next = der.data();
  Pointer object(der.empty() ? nullptr : decode(nullptr, &next, static_cast<long>(der.size())));
  ERR_clear_error();
  if (object) der = der.subspan(static_cast<std::size_t>(next - der.data()));
  return object;
}

EVP_PKEY* d2i_pkcs1_public_key(EVP_PKEY** key, const unsigned char** der, long size) {
  return d2i_PublicKey(EVP_PKEY_RSA, key, der, size);
}

bool has_one_key(const X509* first, const X509* second) {
  return to_der(X509_get_X509_PUBKEY(first), i2d_X509_PUBKEY) ==
         to_der(X509_get_X509_PUBKEY(second), i2d_X509_PUBKEY);
}

/// By names and key identifiers alone, since OpenSSL cannot verify every algorithm.
bool has_issued(X509* issuer, X509* subject) {
  const ASN1_OCTET_STRING* own = X509_get0_subject_key_id(issuer);
  const ASN1_OCTET_STRING* named = X509_get0_authority_key_id(subject);
  return X509_NAME_cmp(X509_get_subject_name(issuer), X509_get_issuer_name(subject)) == 0 &&
         (own == nullptr || named == nullptr || ASN1_OCTET_STRING_cmp(own, named) == 0) &&
         !has_one_key(issuer, subject);
}

std::optional<KeyFile::OtherBlock> next_block(BIO* in) {
  char* label = nullptr;
  char* header = nullptr;
  unsigned char* data = nullptr;
  long size = 0;
  if (PEM_read_bio_ex(in, &label, &header, &data, &size, PEM_FLAG_SECURE | PEM_FLAG_EAY_COMPATIBLE) != 1) {
    ERR_clear_error();
    return std::nullopt;
  }
  KeyFile::OtherBlock block{label, {data, data + size}};
  OPENSSL_secure_free(label);
  OPENSSL_secure_free(header);
  OPENSSL_secure_clear_free(data, static_cast<std::size_t>(size));
  return block;
}

SecretBytes tidied_pem(std::string_view rest) {
  SecretBytes tidy;
  tidy.reserve(rest.size() + 1);
  while (!rest.empty()) {
    std::size_t end = std::min(rest.find('\n'), rest.size() - 1) + 1;
    // Files that were joined, of which the first had no final line feed.
    if (const std::size_t next = rest.substr(0, end).find("----------BEGIN "); next != std::string_view::npos)
      end = next + 5;
    if (const std::string_view line = trimmed(rest.substr(0, end)); !line.empty()) {
      tidy.insert(tidy.end(), line.begin(), line.end());
      // OpenSSL would take the colon in OpenTitan's labels for that of a header.
      if (line.starts_with("-----")) std::replace(tidy.end() - std::ssize(line), tidy.end(), ':', ' ');
      tidy.push_back('\n');
    }
    rest.remove_prefix(end);
  }
  return tidy;
}

}  // namespace

KeyFile::KeyFile(ByteView saved) {
  const auto text = plain_text<SecretBytes>(saved);
  const std::string_view rest = as_text(text);
  // DER goes first, since a key can hold anything, text included.
  constexpr std::uint8_t sequence = 0x30;
  ByteView unread = saved;
  const bool is_der = !saved.empty() && saved[0] == sequence && read_der(unread);
  is_pem_ = !is_der && rest.find(pem_start) != std::string_view::npos;
  if (!is_pem_) {
    bytes_.assign(saved.begin(), saved.end());
    is_damaged_ = is_der && std::ranges::any_of(unread, [](std::uint8_t byte) { return byte > ' '; });
    return;
  }
  bytes_ = tidied_pem(rest);
  read_pem();
}

void KeyFile::read_pem() {
  const std::string_view text = as_text(bytes_);
  has_secret_ = text.find("PRIVATE KEY") != std::string_view::npos;
  // As when DER was appended.
  is_damaged_ = text.find('\x06') != std::string_view::npos;
  const auto count = [&](std::string_view part) {
    std::size_t found = 0;
    for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1))
      ++found;
    return found;
  };
  const Bio in = reading_bio(bytes_);
  // A block that has lost one of its two borders counts too.
  for (std::size_t left = std::max(count(pem_start), count("-----END ")); left > 0; --left) {
    std::optional<OtherBlock> found = next_block(in.get());
    is_damaged_ = is_damaged_ || !found;
    if (!found) continue;
    OtherBlock& block = *found;
    ByteView der = block.contents;
    if (!block.label.starts_with("RAW ") && !block.label.ends_with("PARAMETERS") && read_der(der)) continue;
    is_damaged_ = is_damaged_ || block.label == PEM_STRING_PUBLIC || block.label == PEM_STRING_RSA_PUBLIC ||
                  block.label.ends_with(PEM_STRING_X509);
    others_.push_back(std::move(block));
  }
}

bool KeyFile::read_der(ByteView& der) {
  if (auto info = take_der<PublicKeyInfo>(der, d2i_X509_PUBKEY)) {
    public_keys_.push_back(std::move(info));
    return true;
  }
  if (read_certificates(der) || read_secret(der)) return true;
  const auto key = take_der<EvpKey>(der, d2i_pkcs1_public_key);
  if (!key) return false;
  X509_PUBKEY* info = nullptr;
  check_openssl(X509_PUBKEY_set(&info, key.get()) == 1, "encoding a public key");
  public_keys_.emplace_back(info);
  return true;
}

bool KeyFile::read_certificates(ByteView& der) {
  std::vector<Certificate>& found = contents_.certificates;
  const std::size_t before = found.size();
  while (auto certificate = take_der<Certificate>(der, d2i_X509)) found.push_back(std::move(certificate));
  const auto bundle = take_der<Owned<PKCS7, PKCS7_free>>(der, d2i_PKCS7);
  if (bundle && PKCS7_type_is_signed(bundle.get()) && bundle->d.sign != nullptr) {
    while (X509* certificate = sk_X509_shift(bundle->d.sign->cert)) found.emplace_back(certificate);
  }
  return found.size() > before;
}

/// Of several private keys, the first counts.
bool KeyFile::read_secret(ByteView& der) {
  const bool is_first = private_key() == nullptr && !is_locked();
  if (auto encrypted = take_der<EncryptedKey>(der, d2i_X509_SIG)) {
    if (is_first) encrypted_ = std::move(encrypted);
  } else if (auto archive = take_der<Archive>(der, d2i_PKCS12)) {
    if (is_first) archive_ = std::move(archive);
  } else if (auto key = take_der<EvpKey>(der, d2i_AutoPrivateKey)) {
    if (is_first) contents_.private_key = std::move(key);
  } else {
    return false;
  }
  has_secret_ = true;
  return true;
}

std::optional<std::string> KeyFile::stated_fingerprint() const {
  constexpr std::size_t digits = 64;
  const std::string_view text = is_pem_ ? as_text(bytes_) : "";
  const std::size_t label = text.find(fingerprint_label);
  if (label == std::string_view::npos) return std::nullopt;
  // Mail may have wrapped the line.
  std::string stated;
  for (const char c : text.substr(label + fingerprint_label.size())) {
    if (stated.size() < digits && c > ' ') stated += c;
  }
  return to_hex(from_hex(stated).value_or(Bytes()));
}

void KeyFile::require_whole() const {
  if (is_damaged_ && (!certificates().empty() || !public_keys_.empty()))
    throw InputError("one of its keys or certificates is damaged");
}

X509* KeyFile::own_certificate() const {
  const std::vector<Certificate>& all = certificates();
  std::vector<X509*> ends;
  for (const Certificate& one : all) {
    const auto is_its_subject = [&](const Certificate& other) { return has_issued(one.get(), other.get()); };
    if (std::ranges::none_of(all, is_its_subject) && (ends.empty() || !has_one_key(ends[0], one.get())))
      ends.push_back(one.get());
  }
  if (all.empty() || ends.size() == 1) return all.empty() ? nullptr : ends[0];
  throw InputError("it holds " + counted(all.size(), "certificate") +
                   " that are not one chain, so it is unclear which is meant; give that one alone");
}

void KeyFile::unlock_without_passphrase() {
  if (encrypted_) require_bounded_cost(encrypted_);
  if (!archive_) return;
  require_bounded_cost(archive_);
  if (std::optional<ArchiveContents> opened = open_archive_without_passphrase(archive_)) {
    contents_ = std::move(*opened);
    archive_.reset();
  }
}

void KeyFile::unlock(const Passphrase& passphrase) {
  if (archive_) contents_ = open_archive(archive_, passphrase);
  if (encrypted_) contents_.private_key = decrypt_key(encrypted_, passphrase);
  archive_.reset();
  encrypted_.reset();
}

std::string KeyFile::what_it_is_not(const std::string& wanted) const {
  if (archive_) {
    return "it is a PKCS#12 archive that is still locked; 'openssl pkcs12 -in FILE -nokeys' takes its "
           "certificates out, and -noenc in place of -nokeys its private key too";
  }
  if (std::string other = name_other_form(bytes_); !other.empty()) return other;
  if (private_key() != nullptr || encrypted_) return "it is a private key, and not " + wanted;
  if (!certificates().empty()) return "it is a certificate, and not " + wanted;
  if (!public_keys_.empty()) return "it is a public key, and not " + wanted;
  if (!is_damaged_ && !others_.empty() && !has_secret_)
    return "it is a PEM file of the kind " + in_quotes(others_[0].label) + ", and not " + wanted;
  return "it is not " + wanted + " in PEM or DER, or it is damaged";
}

std::vector<KeyFile::OtherBlock> blocks_in(ByteView saved) {
  constexpr std::uint8_t sequence = 0x30;
  // Text can start with the same byte, which is the digit 0.
  const auto outline = !saved.empty() && saved[0] == sequence ? der_elements(saved, 1) : std::nullopt;
  constexpr std::uint8_t long_or_indefinite = 0x80;
  if ((outline && outline->size() == 1) ||
      (saved.size() > 1 && saved[0] == sequence && saved[1] >= long_or_indefinite))
    return {{"", {saved.begin(), saved.end()}}};
  const SecretBytes tidy = tidied_pem(as_text(plain_text<SecretBytes>(saved)));
  const Bio in = reading_bio(tidy);
  std::vector<KeyFile::OtherBlock> blocks;
  for (std::size_t at = 0; (at = as_text(tidy).find(pem_start, at)) != std::string_view::npos; ++at) {
    std::optional<KeyFile::OtherBlock> block = next_block(in.get());
    if (!block) throw InputError("one of its blocks of PEM is damaged");
    blocks.push_back(std::move(*block));
  }
  return blocks;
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
