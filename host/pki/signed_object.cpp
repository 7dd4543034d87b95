#include "host/pki/signed_object.hpp"

#include <openssl/err.h>

#include "hashgrove/limits.hpp"
#include "host/base/der.hpp"
#include "host/base/files.hpp"
#include "host/base/text.hpp"
#include "host/keys/key_file.hpp"
#include "host/signing/schemes.hpp"
#include "host/signing/signatures.hpp"

namespace hashgrove {
namespace {

/// Its three parts, or none.
std::vector<DerElement> parts_of_signed(ByteView der) {
  const auto outer = der_elements(der, 1);
  auto parts = outer && outer->size() == 1 ? der_elements(outer->front().contents, 3) : std::nullopt;
  return parts && parts->size() == 3 ? std::move(*parts) : std::vector<DerElement>();
}

SignedObject decoded_object(ByteView der) {
  SignedObject object{to_bytes(der)};
  if (parts_of_signed(der).empty()) return object;
  object.certificate.reset(d2i_X509_bio(reading_bio(der).get(), nullptr));
  if (!object.certificate) object.request.reset(d2i_X509_REQ_bio(reading_bio(der).get(), nullptr));
  if (!object.certificate && !object.request)
    object.crl.reset(d2i_X509_CRL_bio(reading_bio(der).get(), nullptr));
  ERR_clear_error();
  return object;
}

/// The one beside the signature, and the one among the contents, which a request lacks.
std::pair<const X509_ALGOR*, const X509_ALGOR*> algorithms_of(const SignedObject& object) {
  const X509_ALGOR* outer = nullptr;
  if (object.certificate) {
    X509_get0_signature(nullptr, &outer, object.certificate.get());
    return {outer, X509_get0_tbs_sigalg(object.certificate.get())};
  }
  if (object.crl) {
    X509_CRL_get0_signature(object.crl.get(), nullptr, &outer);
    return {outer, X509_CRL_get0_tbs_sigalg(object.crl.get())};
  }
  X509_REQ_get0_signature(object.request.get(), nullptr, &outer);
  return {outer, outer};
}

Verdict verify_by_openssl(const SignedObject& object, EVP_PKEY* key) {
  int status = 0;
  if (object.certificate) status = X509_verify(object.certificate.get(), key);
  if (object.request) status = X509_REQ_verify(object.request.get(), key);
  if (object.crl) status = X509_CRL_verify(object.crl.get(), key);
  ERR_clear_error();
  return status == 1 ? Verdict{true} : Verdict{false, does_not_match};
}

}  // namespace

SignatureForm form_of(const PublicKey& key) {
  return {.prehash = key.for_prehash ? key.set.layout.prehash : ""};
}

void set_algorithm(X509_ALGOR* algorithm, const std::string& oid) {
  constexpr const char* doing = "naming an algorithm";
  check_openssl(X509_ALGOR_set0(algorithm, check_openssl(OBJ_txt2obj(oid.c_str(), 1), doing), V_ASN1_UNDEF,
                                nullptr) == 1,
                doing);
}

std::string fault_in_algorithm(const X509_ALGOR* algorithm, const PublicKey& key) {
  const std::string oid = oid_text(algorithm->algorithm);
  if (oid == key.set.layout.prehash_oid && !key.for_prehash)
    return "it has a pre-hash, so only a certificate or a public key that is published for that can verify "
           "it";
  if (!identifies(oid, key.set) || (oid == key.set.layout.prehash_oid) != key.for_prehash)
    return "its algorithm, " + oid + ", is not that of the key, which is of " + key.description();
  return algorithm->parameter == nullptr ? "" : "its algorithm has parameters, which the standards forbid";
}

std::string ToBeSigned::pem_with(ByteView signature) const {
  const Owned<X509_ALGOR, X509_ALGOR_free> identifier(check_openssl(X509_ALGOR_new(), "naming an algorithm"));
  set_algorithm(identifier.get(), algorithm);
  const Bytes no_unused_bits{0};
  return in_pem(pem_label, der_sequence({contents, to_der(identifier.get(), i2d_X509_ALGOR),
                                         der_header(V_ASN1_BIT_STRING, 1 + signature.size()), no_unused_bits,
                                         signature}));
}

VerifyingKey VerifyingKey::of(const X509_PUBKEY* info) {
  VerifyingKey key{hash_based_key(info)};
  if (!key.hash_based) key.other = EvpKey(X509_PUBKEY_get(info));
  ERR_clear_error();
  if (!key.hash_based && !key.other)
    throw InputError("its key is damaged, or is of an algorithm that is not known");
  return key;
}

SignedObject SignedObject::parse(ByteView saved) {
  std::vector<SignedObject> found;
  for (const KeyFile::OtherBlock& block : blocks_in(saved)) {
    if (block.label.ends_with("KEY") || block.label.ends_with("PARAMETERS")) continue;
    const SignedObject& object = found.emplace_back(decoded_object(block.contents));
    if (!object.certificate && !object.request && !object.crl)
      throw InputError("it is damaged, or is not a certificate, a request or a CRL");
  }
  if (found.empty()) throw InputError("it is not a certificate, a request or a CRL, in PEM or DER");
  if (found.size() == 1) return std::move(found[0]);
  if (!std::ranges::all_of(found, [](const SignedObject& object) { return object.certificate != nullptr; }))
    throw InputError("it holds several requests or CRLs; give each in a file of its own");
  const KeyFile chain(saved);
  for (SignedObject& object : found) {
    if (X509_cmp(object.certificate.get(), chain.own_certificate()) == 0) return std::move(object);
  }
  throw InputError("one of its certificates is damaged");
}

SignedObject SignedObject::read(const Path& path) {
  const auto saved = read_file<Bytes>(path, limits::signed_object_bytes);
  try {
    return parse(saved);
  } catch (const InputError& error) {
    throw InputError("cannot use " + shown(path) + ": " + error.what(), error);
  }
}

std::string SignedObject::kind() const {
  if (certificate) return "certificate";
  return request ? "request" : "CRL";
}

ByteView SignedObject::contents() const { return parts_of_signed(der).at(0).whole; }

Verdict SignedObject::verify(const VerifyingKey& key) const {
  if (!key.hash_based) return verify_by_openssl(*this, key.other.get());
  const PublicKey& signer = *key.hash_based;
  const auto [outer, inner] = algorithms_of(*this);
  if (X509_ALGOR_cmp(outer, inner) != 0) return {false, "it names two different algorithms"};
  if (const std::string fault = fault_in_algorithm(outer, signer); !fault.empty()) return {false, fault};
  const ByteView bits = parts_of_signed(der).at(2).contents;
  if (bits.empty() || bits[0] != 0) return {false, "it is not a whole number of bytes"};
  return hashgrove::verify(signer, Message(contents()), bits.subspan(1), form_of(signer));
}

}  // namespace hashgrove
