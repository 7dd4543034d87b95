// OpenSSL's CMS functions need a key that OpenSSL can sign with. So the structure is built through its PKCS
// #7 types, which encode the same SignedData and let their fields be set.
#include "host/pki/signed_data.hpp"

#include <openssl/cms.h>
#include <openssl/err.h>
#include <openssl/pkcs7.h>

#include "host/base/der.hpp"
#include "host/base/text.hpp"
#include "host/keys/key_file.hpp"
#include "host/pki/drafting.hpp"
#include "host/signing/prehash.hpp"
#include "host/signing/signatures.hpp"

namespace hashgrove {
namespace {

using ParsedCms = Owned<CMS_ContentInfo, CMS_ContentInfo_free>;
using AsnObject = Owned<ASN1_OBJECT, ASN1_OBJECT_free>;
using Attributes = STACK_OF(X509_ATTRIBUTE);

AsnObject protection_attribute() {
  return AsnObject(check_openssl(OBJ_txt2obj("1.2.840.113549.1.9.52", 1), drafting));
}

ByteView bytes_in(const ASN1_STRING* text) {
  return {ASN1_STRING_get0_data(text), static_cast<std::size_t>(ASN1_STRING_length(text))};
}

/// The hash of the key's trees, as both RFCs ask.
Prehash content_hash_for(const ParameterSet& set) {
  if (!set.stateful()) return Prehash(set.layout.prehash);
  if (set.kind.hash == HashId::sha256) return Prehash("SHA2-256");
  if (set.kind.hash == HashId::sha512) return Prehash("SHA2-512");
  return Prehash(set.kind.hash == HashId::shake256 ? "SHAKE-256" : "SHAKE-128");
}

/// RFC 6211's value, which keeps the two algorithms from being exchanged.
Bytes algorithm_protection(const X509_ALGOR* digest, const X509_ALGOR* signature) {
  constexpr std::uint8_t implicit_tag_1 = 0xa1;
  Bytes tagged = to_der(signature, i2d_X509_ALGOR);
  tagged[0] = implicit_tag_1;
  return der_sequence({to_der(digest, i2d_X509_ALGOR), tagged});
}

/// `how` is PKCS7_ATTR_SIGN, which also sorts the list, or PKCS7_ATTR_VERIFY, which keeps its order.
Bytes encoded_attributes(const Attributes* attributes, const ASN1_ITEM* how) {
  const auto* value = reinterpret_cast<const ASN1_VALUE*>(attributes);
  Bytes der(static_cast<std::size_t>(std::max(ASN1_item_i2d(value, nullptr, how), 1)));
  std::uint8_t* end = der.data();
  check_openssl(ASN1_item_i2d(value, &end, how) > 0, "encoding attributes");
  return der;
}

struct Assembly {
  Assembly(const CertifiedKey& signer, ByteView digest) : whole(check_openssl(PKCS7_new(), drafting)) {
    Owned<PKCS7_SIGNER_INFO, PKCS7_SIGNER_INFO_free> own(check_openssl(PKCS7_SIGNER_INFO_new(), drafting));
    info = own.get();
    const Bytes hash_oid = content_hash_for(signer.key.set).oid();
    const unsigned char* start = hash_oid.data();
    const std::string hash = oid_text(
        AsnObject(check_openssl(d2i_ASN1_OBJECT(nullptr, &start, std::ssize(hash_oid)), drafting)).get());
    set_algorithm(info->digest_alg, hash);
    set_algorithm(info->digest_enc_alg, signer.key.oid());
    const Bytes protection = algorithm_protection(info->digest_alg, info->digest_enc_alg);
    check_openssl(
        ASN1_INTEGER_set(info->version, 1) == 1 &&
            X509_NAME_set(&info->issuer_and_serial->issuer, X509_get_issuer_name(signer.certificate())) ==
                1 &&
            ASN1_STRING_copy(info->issuer_and_serial->serial, X509_get0_serialNumber(signer.certificate())) ==
                1 &&
            PKCS7_add_attrib_content_type(info, nullptr) == 1 &&
            PKCS7_add1_attrib_digest(info, digest.data(), static_cast<int>(digest.size())) == 1 &&
            X509at_add1_attr_by_OBJ(&info->auth_attr, protection_attribute().get(), V_ASN1_SEQUENCE,
                                    protection.data(), static_cast<int>(protection.size())) != nullptr &&
            PKCS7_set_type(whole.get(), NID_pkcs7_signed) == 1 &&
            PKCS7_content_new(whole.get(), NID_pkcs7_data) == 1 && PKCS7_set_detached(whole.get(), 1) == 1 &&
            PKCS7_add_signer(whole.get(), own.release()) == 1,
        drafting);
    // That call gave it a NULL parameter, which the RFCs forbid.
    set_algorithm(sk_X509_ALGOR_value(whole->d.sign->md_algs, 0), hash);
    attributes = encoded_attributes(info->auth_attr, ASN1_ITEM_rptr(PKCS7_ATTR_SIGN));
  }

  Owned<PKCS7, PKCS7_free> whole;
  PKCS7_SIGNER_INFO* info;
  Bytes attributes;
};

ParsedCms parse_signed_data(ByteView saved) {
  ParsedCms cms;
  try {
    if (const auto blocks = blocks_in(saved); blocks.size() == 1)
      cms.reset(d2i_CMS_bio(reading_bio(blocks[0].contents).get(), nullptr));
  } catch (const InputError&) {
    return nullptr;
  }
  ERR_clear_error();
  return cms && OBJ_obj2nid(CMS_get0_type(cms.get())) == NID_pkcs7_signed ? std::move(cms) : nullptr;
}

/// Empty if the attributes are right for the content.
std::string fault_in_attributes(const PublicKey& key, CMS_ContentInfo* cms, CMS_SignerInfo* signer,
                                const Message& content) {
  X509_ALGOR* hash = nullptr;
  X509_ALGOR* algorithm = nullptr;
  CMS_SignerInfo_get0_algs(signer, nullptr, nullptr, &hash, &algorithm);
  // -3 asks for an attribute that occurs once, with one value.
  const auto only = [&](const ASN1_OBJECT* name, int type) {
    return CMS_signed_get0_data_by_OBJ(signer, name, -3, type);
  };
  const auto* type = static_cast<const ASN1_OBJECT*>(only(OBJ_nid2obj(NID_pkcs9_contentType), V_ASN1_OBJECT));
  const auto* stated =
      static_cast<const ASN1_STRING*>(only(OBJ_nid2obj(NID_pkcs9_messageDigest), V_ASN1_OCTET_STRING));
  if (stated == nullptr || type == nullptr || OBJ_cmp(type, CMS_get0_eContentType(cms)) != 0)
    return "its attributes lack the digest, or do not have its content's type";
  if (CMS_signed_get_attr_by_OBJ(signer, protection_attribute().get(), -1) >= 0) {
    const auto* protection =
        static_cast<const ASN1_STRING*>(only(protection_attribute().get(), V_ASN1_SEQUENCE));
    if (protection == nullptr ||
        !std::ranges::equal(bytes_in(protection), algorithm_protection(hash, algorithm)))
      return "its algorithms are not those that were signed";
  }
  std::optional<Prehash> function;
  try {
    function.emplace(OBJ_nid2sn(OBJ_obj2nid(hash->algorithm)));
  } catch (const InputError&) {
    return "its digest is of " + oid_text(hash->algorithm) + ", which is not SHA-2, SHA-3 or SHAKE";
  }
  const Bytes digest = function->digest_of(content);
  if (digest.size() < (key.set.stateful() ? 1U : 2U) * key.set.node_bytes())
    return "its digest is of a hash that is weaker than the key";
  return std::ranges::equal(digest, bytes_in(stated)) ? "" : "it is for another file";
}

Verdict verify_signer(const PublicKey& key, CMS_ContentInfo* cms, CMS_SignerInfo* signer,
                      const Message& content) {
  X509_ALGOR* algorithm = nullptr;
  CMS_SignerInfo_get0_algs(signer, nullptr, nullptr, nullptr, &algorithm);
  if (const std::string fault = fault_in_algorithm(algorithm, key); !fault.empty()) return {false, fault};
  const ByteView signature = bytes_in(CMS_SignerInfo_get0_signature(signer));
  if (CMS_signed_get_attr_count(signer) <= 0) {
    if (OBJ_obj2nid(CMS_get0_eContentType(cms)) != NID_pkcs7_data)
      return {false, "nothing signs its content's type"};
    return verify(key, content, signature, form_of(key));
  }
  if (const std::string fault = fault_in_attributes(key, cms, signer, content); !fault.empty())
    return {false, fault};
  const std::unique_ptr<Attributes, void (*)(Attributes*)> list(
      check_openssl(sk_X509_ATTRIBUTE_new_null(), drafting),
      [](Attributes* borrowed) { sk_X509_ATTRIBUTE_free(borrowed); });
  for (int i = 0; i < CMS_signed_get_attr_count(signer); ++i)
    sk_X509_ATTRIBUTE_push(list.get(), CMS_signed_get_attr(signer, i));
  return verify(key, Message::holding(encoded_attributes(list.get(), ASN1_ITEM_rptr(PKCS7_ATTR_VERIFY))),
                signature, form_of(key));
}

}  // namespace

SignedDataDraft::SignedDataDraft(const CertifiedKey& signer, Message content)
    : signer_(&signer),
      content_(std::move(content)),
      digest_(content_hash_for(signer.key.set).digest_of(content_)) {}

Message SignedDataDraft::to_be_signed() const {
  return Message::holding(Assembly(*signer_, digest_).attributes).standing_for(content_);
}

Bytes SignedDataDraft::with(ByteView signature) const {
  const Assembly assembly(*signer_, digest_);
  check_openssl(
      ASN1_STRING_set(assembly.info->enc_digest, signature.data(), static_cast<int>(signature.size())) == 1,
      drafting);
  for (const Certificate& certificate : signer_->chain)
    check_openssl(PKCS7_add_certificate(assembly.whole.get(), certificate.get()) == 1, drafting);
  return to_der(assembly.whole.get(), i2d_PKCS7);
}

bool is_signed_data(ByteView saved) { return parse_signed_data(saved) != nullptr; }

bool is_detached_signed_data(ByteView saved) {
  const ParsedCms cms = parse_signed_data(saved);
  return cms && CMS_is_detached(cms.get()) == 1 && sk_CMS_SignerInfo_num(CMS_get0_SignerInfos(cms.get())) > 0;
}

bool is_signed_under(ByteView saved, X509* certificate) {
  const ParsedCms cms = parse_signed_data(saved);
  const auto* signers = cms ? CMS_get0_SignerInfos(cms.get()) : nullptr;
  for (int i = 0; i < sk_CMS_SignerInfo_num(signers); ++i) {
    if (CMS_SignerInfo_cert_cmp(sk_CMS_SignerInfo_value(signers, i), certificate) == 0) return true;
  }
  return false;
}

void require_plain_form(const SignatureForm& form) {
  if (!form.context.empty() || !form.prehash.empty() || form.bare || form.internal)
    throw InputError("a signature in CMS has no context, no pre-hash and no bare form",
                     Code::option_not_applicable);
}

Verdict verify_signed_data(const PublicKey& key, const Message& content, ByteView saved) {
  constexpr int most_signers = 16;
  const ParsedCms cms = parse_signed_data(saved);
  if (!cms) return {false, "it is damaged, or is not CMS SignedData"};
  if (ASN1_OCTET_STRING* const* held = CMS_get0_content(cms.get()); held != nullptr && *held != nullptr) {
    Sha256Hasher hasher;
    content.read([&](ByteView part) { hasher.add(part); });
    if (hasher.finish() != sha256(bytes_in(*held))) return {false, "it holds other content than the file's"};
  }
  Verdict verdict{false, "it has no signer"};
  const auto* signers = CMS_get0_SignerInfos(cms.get());
  if (sk_CMS_SignerInfo_num(signers) > most_signers) return {false, "it has more than 16 signers"};
  for (int i = 0; i < sk_CMS_SignerInfo_num(signers) && !verdict.valid; ++i)
    verdict = verify_signer(key, cms.get(), sk_CMS_SignerInfo_value(signers, i), content);
  ERR_clear_error();
  return verdict;
}

}  // namespace hashgrove
