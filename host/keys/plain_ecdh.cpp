#include "host/keys/plain_ecdh.hpp"

#include <openssl/cms.h>
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/kdf.h>

#include "host/keys/envelope.hpp"
#include "host/keys/envelope_layout.hpp"

namespace hashgrove {
namespace {

using CipherContext = Owned<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free>;

constexpr const char* agreeing = "agreeing on a key";
constexpr std::size_t aes_key_bytes = 32;

/// Empty if the sender's point is not on the identity's curve, as when it is for another recipient.
SecretBytes agreed_secret(const Identity& identity, ByteView point) {
  const Bytes own = to_der(identity.key(), i2d_PUBKEY);
  const EvpKey sender(check_openssl(d2i_PUBKEY_bio(reading_bio(own).get(), nullptr), agreeing));
  if (EVP_PKEY_set1_encoded_public_key(sender.get(), point.data(), point.size()) != 1) return {};
  const Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context(
      check_openssl(EVP_PKEY_CTX_new_from_pkey(nullptr, identity.key(), nullptr), agreeing));
  SecretBytes secret(static_cast<std::size_t>(EVP_PKEY_get_bits(sender.get()) + 7) / 8);
  std::size_t size = secret.size();
  check_openssl(EVP_PKEY_derive_init(context.get()) == 1 &&
                    EVP_PKEY_derive_set_peer(context.get(), sender.get()) == 1 &&
                    EVP_PKEY_derive(context.get(), secret.data(), &size) == 1 && size == secret.size(),
                agreeing);
  return secret;
}

SecretBytes wrapping_key(SecretBytes& secret) {
  const Owned<X509_ALGOR, X509_ALGOR_free> wrap(check_openssl(X509_ALGOR_new(), agreeing));
  X509_ALGOR_set0(wrap.get(), OBJ_nid2obj(NID_id_aes256_wrap), V_ASN1_UNDEF, nullptr);
  unsigned char* encoded = nullptr;
  const int size = CMS_SharedInfo_encode(&encoded, wrap.get(), nullptr, aes_key_bytes);
  check_openssl(size > 0, agreeing);
  Bytes shared_info(encoded, encoded + size);
  OPENSSL_free(encoded);

  const Owned<EVP_KDF, EVP_KDF_free> kdf(
      check_openssl(EVP_KDF_fetch(nullptr, OSSL_KDF_NAME_X963KDF, nullptr), agreeing));
  const Owned<EVP_KDF_CTX, EVP_KDF_CTX_free> context(check_openssl(EVP_KDF_CTX_new(kdf.get()), agreeing));
  std::string digest = SN_sha256;
  const std::array settings = {
      OSSL_PARAM_construct_utf8_string(OSSL_KDF_PARAM_DIGEST, digest.data(), 0),
      OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_KEY, secret.data(), secret.size()),
      OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_INFO, shared_info.data(), shared_info.size()),
      OSSL_PARAM_construct_end()};
  SecretBytes key(aes_key_bytes);
  check_openssl(EVP_KDF_derive(context.get(), key.data(), key.size(), settings.data()) == 1, agreeing);
  return key;
}

/// Nothing unless it authenticates. Key wrap has neither a nonce nor a tag of its own.
std::optional<SecretBytes> decrypted(const EVP_CIPHER* cipher, ByteView key, ByteView input,
                                     ByteView nonce = {}, Bytes tag = {}) {
  const CipherContext context(check_openssl(EVP_CIPHER_CTX_new(), agreeing));
  SecretBytes output(input.size() + EVP_MAX_BLOCK_LENGTH);
  int size = 0;
  int more = 0;
  const bool opens = key.size() == aes_key_bytes &&
                     (tag.empty() || std::cmp_equal(nonce.size(), EVP_CIPHER_get_iv_length(cipher))) &&
                     EVP_DecryptInit_ex2(context.get(), cipher, key.data(), nonce.data(), nullptr) == 1 &&
                     EVP_DecryptUpdate(context.get(), output.data(), &size, input.data(),
                                       static_cast<int>(input.size())) == 1 &&
                     (tag.empty() || EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_AEAD_SET_TAG,
                                                         static_cast<int>(tag.size()), tag.data()) == 1) &&
                     EVP_DecryptFinal_ex(context.get(), output.data() + size, &more) == 1;
  if (!opens) return std::nullopt;
  output.resize(static_cast<std::size_t>(size));
  return output;
}

/// From a KeyAgreeRecipientInfo (RFC 5652, 6.2.2). Nothing if it is another recipient's.
std::optional<SecretBytes> content_key_in(ByteView info, const Identity& identity) {
  const auto fields = elements_of(info, 4);
  const ByteView bits = elements_of(elements_of(fields[1].contents, 1)[0].contents, 2)[1].contents;
  const ByteView wrapped = elements_of(elements_of(fields.back().contents, 1)[0].contents, 2)[1].contents;
  SecretBytes secret = bits.empty() ? SecretBytes() : agreed_secret(identity, bits.subspan(1));
  return secret.empty() ? std::nullopt : decrypted(EVP_aes_256_wrap(), wrapping_key(secret), wrapped);
}

}  // namespace

SecretBytes unseal_by_plain_ecdh(ByteView envelope, const Identity& identity) {
  constexpr int key_agreement_tag = 1;
  const StackWiper wiper;
  require_sound_envelope(envelope);
  const EnvelopeLayout layout(envelope);
  for (const DerElement& info : elements_of(layout.recipients, 1)) {
    if (info.tag_class != V_ASN1_CONTEXT_SPECIFIC || info.tag != key_agreement_tag) continue;
    const std::optional<SecretBytes> key = content_key_in(info.contents, identity);
    if (!key) continue;
    const ByteView nonce = elements_of(layout.cipher.back().contents, 1)[0].contents;
    std::optional<SecretBytes> plaintext =
        decrypted(EVP_aes_256_gcm(), *key, layout.ciphertext, nonce,
                  {layout.mac.contents.begin(), layout.mac.contents.end()});
    if (!plaintext) refuse_envelope("fails authentication: it was changed");
    ERR_clear_error();
    return std::move(*plaintext);
  }
  refuse_envelope("does not open with this identity: it was changed, or sealed to another");
}

}  // namespace hashgrove
