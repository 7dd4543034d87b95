#include "host/keys/envelope.hpp"

#include <openssl/cms.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/rsa.h>

#include <algorithm>

#include "host/base/text.hpp"
#include "host/keys/envelope_layout.hpp"
#include "host/keys/plain_ecdh.hpp"

namespace hashgrove {
namespace {

using Cms = Owned<CMS_ContentInfo, CMS_ContentInfo_free>;

constexpr std::size_t tag_bytes = 16;

/// A KEK recipient (RFC 5652, 6.2.3) with AES key wrap. The envelope owns the copies, and wipes that of the
/// key.
void add_secret(CMS_ContentInfo* cms, const NamedSecret& secret) {
  const auto [key, id] = secret;
  auto* key_copy = static_cast<unsigned char*>(OPENSSL_memdup(key.data(), key.size()));
  auto* id_copy = static_cast<unsigned char*>(OPENSSL_memdup(id.data(), id.size()));
  const bool added = key_copy != nullptr && id_copy != nullptr &&
                     CMS_add0_recipient_key(cms, NID_id_aes256_wrap, key_copy, key.size(), id_copy, id.size(),
                                            nullptr, nullptr, nullptr) != nullptr;
  if (!added) {
    OPENSSL_clear_free(key_copy, key.size());
    OPENSSL_free(id_copy);
  }
  check_openssl(added, "adding a secret key");
}

/// RSA would default to PKCS #1 v1.5, and both OAEP and ECDH to SHA-1.
void add_recipient(CMS_ContentInfo* cms, const Recipient& recipient) {
  if (const PassphraseKey* passphrase = recipient.passphrase()) {
    add_secret(cms, {passphrase->key(), passphrase->id_text()});
    return;
  }
  constexpr const char* doing = "adding a recipient";
  const unsigned flags = CMS_KEY_PARAM | (recipient.is_bare_key() ? CMS_USE_KEYID : 0);
  CMS_RecipientInfo* info =
      check_openssl(CMS_add1_recipient_cert(cms, recipient.certificate(), flags), doing);
  EVP_PKEY_CTX* context = CMS_RecipientInfo_get0_pkey_ctx(info);
  if (CMS_RecipientInfo_type(info) == CMS_RECIPINFO_TRANS) {
    check_openssl(EVP_PKEY_CTX_set_rsa_padding(context, RSA_PKCS1_OAEP_PADDING) > 0 &&
                      EVP_PKEY_CTX_set_rsa_oaep_md(context, EVP_sha256()) > 0 &&
                      EVP_PKEY_CTX_set_rsa_mgf1_md(context, EVP_sha256()) > 0,
                  doing);
  } else if (CMS_RecipientInfo_type(info) == CMS_RECIPINFO_AGREE) {
    check_openssl(EVP_PKEY_CTX_set_ecdh_kdf_md(context, EVP_sha256()) > 0, doing);
  }
}

void require_cipher_and_tag(ByteView envelope) {
  const EnvelopeLayout layout(envelope);
  const ASN1_OBJECT* wanted = OBJ_nid2obj(NID_aes_256_gcm);
  if (!std::ranges::equal(layout.cipher[0].contents, ByteView(OBJ_get0_data(wanted), OBJ_length(wanted))))
    refuse_envelope("is of a weaker kind: its cipher is not AES-256-GCM");
  if (layout.mac.tag != V_ASN1_OCTET_STRING || layout.mac.contents.size() != tag_bytes)
    refuse_envelope("is of a weaker kind: its authentication tag is not 16 bytes long");
}

void require_oaep(CMS_ContentInfo* cms) {
  const auto* infos = CMS_get0_RecipientInfos(cms);
  for (int i = 0; i < sk_CMS_RecipientInfo_num(infos); ++i) {
    CMS_RecipientInfo* info = sk_CMS_RecipientInfo_value(infos, i);
    X509_ALGOR* algorithm = nullptr;
    if (CMS_RecipientInfo_type(info) == CMS_RECIPINFO_TRANS &&
        (CMS_RecipientInfo_ktri_get0_algs(info, nullptr, nullptr, &algorithm) != 1 ||
         OBJ_obj2nid(algorithm->algorithm) != NID_rsaesOaep)) {
      refuse_envelope("is of a weaker kind: it uses RSA without OAEP");
    }
  }
}

Cms parse_sound_envelope(ByteView envelope) {
  require_current_openssl();
  const unsigned char* rest = envelope.data();
  Cms cms(envelope.empty() ? nullptr
                           : d2i_CMS_ContentInfo(nullptr, &rest, static_cast<long>(envelope.size())));
  if (!cms || rest != envelope.data() + envelope.size()) refuse_envelope("is not a whole CMS envelope");
  if (OBJ_obj2nid(CMS_get0_type(cms.get())) != NID_id_smime_ct_authEnvelopedData) {
    refuse_envelope("is of a weaker kind: it is not AuthEnvelopedData, so changes to it would go unnoticed");
  }
  require_cipher_and_tag(envelope);
  require_oaep(cms.get());
  return cms;
}

// CMS_final and CMS_decrypt would copy the plaintext through buffers that they do not wipe.
Bytes seal_for(std::initializer_list<ByteView> parts,
               const std::function<void(CMS_ContentInfo*)>& add_recipients) {
  constexpr const char* doing = "sealing";
  const StackWiper wiper;
  const Cms cms(check_openssl(CMS_AuthEnvelopedData_create(EVP_aes_256_gcm()), doing));
  check_openssl(CMS_set_detached(cms.get(), 0) == 1, doing);
  add_recipients(cms.get());
  const Bio cipher(check_openssl(CMS_dataInit(cms.get(), nullptr), doing));
  for (const ByteView part : parts) {
    const int size = static_cast<int>(part.size());
    check_openssl(BIO_write(cipher.get(), part.data(), size) == size, doing);
  }
  check_openssl(BIO_flush(cipher.get()) == 1 && CMS_dataFinal(cms.get(), cipher.get()) == 1, doing);
  ERR_clear_error();
  return to_der(cms.get(), i2d_CMS_ContentInfo);
}

SecretBytes unseal_with(ByteView envelope, const std::function<int(CMS_ContentInfo*)>& give_key) {
  const StackWiper wiper;
  const Cms cms = parse_sound_envelope(envelope);
  if (give_key(cms.get()) != 1) {
    refuse_envelope("does not open with this identity: it was changed, or sealed to another");
  }
  const Bio cipher(CMS_dataInit(cms.get(), nullptr));
  if (!cipher) refuse_envelope("does not open: it was changed");

  SecretBytes plaintext(envelope.size());  // more than enough
  int size = 0;
  int count = 0;
  while ((count =
              BIO_read(cipher.get(), plaintext.data() + size, static_cast<int>(plaintext.size()) - size)) > 0)
    size += count;
  // The tag is compared only when the cipher reaches the end of its input.
  if (count < 0 || BIO_eof(cipher.get()) != 1 || BIO_get_cipher_status(cipher.get()) != 1) {
    refuse_envelope("fails authentication: it was changed, or sealed to another identity");
  }
  ERR_clear_error();
  plaintext.resize(static_cast<std::size_t>(size));
  return plaintext;
}

}  // namespace

Bytes seal(std::initializer_list<ByteView> parts, std::span<const Recipient> recipients) {
  return seal_for(parts, [&](CMS_ContentInfo* cms) {
    for (const Recipient& recipient : recipients) add_recipient(cms, recipient);
  });
}

Bytes seal(std::initializer_list<ByteView> parts, const NamedSecret& secret) {
  return seal_for(parts, [&](CMS_ContentInfo* cms) { add_secret(cms, secret); });
}

void require_sound_envelope(ByteView envelope) { parse_sound_envelope(envelope); }

std::string passphrase_id_in(ByteView envelope) {
  const Cms cms = parse_sound_envelope(envelope);
  const auto* infos = CMS_get0_RecipientInfos(cms.get());
  for (int i = 0; i < sk_CMS_RecipientInfo_num(infos); ++i) {
    CMS_RecipientInfo* info = sk_CMS_RecipientInfo_value(infos, i);
    ASN1_OCTET_STRING* id = nullptr;
    if (CMS_RecipientInfo_type(info) != CMS_RECIPINFO_KEK ||
        CMS_RecipientInfo_kekri_get0_id(info, nullptr, &id, nullptr, nullptr, nullptr) != 1)
      continue;
    const std::string_view text =
        as_text({ASN1_STRING_get0_data(id), static_cast<std::size_t>(ASN1_STRING_length(id))});
    if (is_passphrase_id(text)) return std::string(text);
  }
  return "";
}

SecretBytes unseal(ByteView envelope, const Identity& identity) {
  if (const PassphraseKey* passphrase = identity.passphrase())
    return unseal(envelope, {passphrase->key(), passphrase->id_text()});
  if (identity.is_in_a_token() && EVP_PKEY_is_a(identity.key(), "EC") == 1)
    return unseal_by_plain_ecdh(envelope, identity);
  return unseal_with(
      envelope, [&](CMS_ContentInfo* cms) { return CMS_decrypt_set1_pkey(cms, identity.key(), nullptr); });
}

SecretBytes unseal(ByteView envelope, const NamedSecret& secret) {
  return unseal_with(envelope, [&](CMS_ContentInfo* cms) {
    // OpenSSL only reads the key.
    return CMS_decrypt_set1_key(cms, const_cast<std::uint8_t*>(secret.key.data()), secret.key.size(),
                                as_bytes(secret.id).data(), secret.id.size());
  });
}

}  // namespace hashgrove
