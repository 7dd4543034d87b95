#include "host/pki/issuing.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>

#include <format>
#include <set>

#include <openssl/core_names.h>
#include "host/base/text.hpp"
#include "host/keys/private_key.hpp"
#include "host/pki/drafting.hpp"

namespace hashgrove {
namespace {

using Extensions = std::unique_ptr<STACK_OF(X509_EXTENSION), void (*)(STACK_OF(X509_EXTENSION)*)>;

Extensions owning(STACK_OF(X509_EXTENSION) * list) {
  return {list, [](STACK_OF(X509_EXTENSION) * all) { sk_X509_EXTENSION_pop_free(all, X509_EXTENSION_free); }};
}

/// Returns its algorithm, for the caller to fill in.
X509_ALGOR* set_key_bits(X509_PUBKEY* info, ByteView bits) {
  X509_PUBKEY_set0_public_key(
      info, static_cast<unsigned char*>(check_openssl(OPENSSL_memdup(bits.data(), bits.size()), drafting)),
      static_cast<int>(bits.size()));
  X509_ALGOR* algorithm = nullptr;
  X509_PUBKEY_get0_param(nullptr, nullptr, nullptr, &algorithm, info);
  return algorithm;
}

void add_purposes(X509* certificate, const std::vector<std::string>& purposes) {
  const Owned<EXTENDED_KEY_USAGE, EXTENDED_KEY_USAGE_free> list(
      check_openssl(EXTENDED_KEY_USAGE_new(), drafting));
  std::set<std::string> seen;
  for (const std::string& purpose : purposes) {
    Owned<ASN1_OBJECT, ASN1_OBJECT_free> object(is_printable(purpose) ? OBJ_txt2obj(purpose.c_str(), 0)
                                                                      : nullptr);
    ERR_clear_error();
    // OpenSSL knows the names of many other things too.
    const std::string oid = object ? oid_text(object.get()) : "";
    if (!object || (oid != purpose && !oid.starts_with("1.3.6.1.5.5.7.3.") && oid != "2.5.29.37.0"))
      throw InputError(
          in_quotes(purpose) +
          " is not an extended key usage, such as codeSigning or clientAuth, nor an object identifier");
    if (seen.insert(oid).second)
      check_openssl(sk_ASN1_OBJECT_push(list.get(), object.release()) > 0, drafting);
  }
  // RFC 3161 demands that of a time stamping authority.
  const int is_critical = seen.contains("1.3.6.1.5.5.7.3.8") ? 1 : 0;
  if (!purposes.empty())
    check_openssl(X509_add1_ext_i2d(certificate, NID_ext_key_usage, list.get(), is_critical, 0) == 1,
                  drafting);
}

void add_crl_url(X509* certificate, const std::string& url) {
  const Owned<CRL_DIST_POINTS, CRL_DIST_POINTS_free> points(check_openssl(CRL_DIST_POINTS_new(), drafting));
  DIST_POINT* point = check_openssl(DIST_POINT_new(), drafting);
  check_openssl(sk_DIST_POINT_push(points.get(), point) > 0, drafting);
  point->distpoint = check_openssl(DIST_POINT_NAME_new(), drafting);
  point->distpoint->type = 0;
  try {
    point->distpoint->name.fullname = alternative_names({"URI:" + url}, "{id}").release();
  } catch (const InputError&) {
    throw InputError(in_quotes(url) + " is not a URL in ASCII, such as http://ca.example.com/root.crl");
  }
  check_openssl(X509_add1_ext_i2d(certificate, NID_crl_distribution_points, points.get(), 0, 0) == 1,
                drafting);
}

/// `certificate` has its names and its key. `issuer` is null if it signs itself.
CertificateDraft finish_draft(X509* certificate, X509* issuer, const PublicKey& signer, GENERAL_NAMES* names,
                              const CertificateProfile& profile) {
  if (profile.path_length && !profile.is_authority)
    throw InputError("only an authority has a path length", Code::bad_usage);
  const std::string limit = profile.path_length ? ",pathlen:" + std::to_string(*profile.path_length) : "";
  add_extension(certificate, certificate, NID_basic_constraints,
                profile.is_authority ? "critical,CA:TRUE" + limit : "critical,CA:FALSE");
  // RFC 9802 demands it, and allows only the usages that sign.
  add_extension(
      certificate, certificate, NID_key_usage,
      profile.is_authority ? "critical,digitalSignature,keyCertSign,cRLSign" : "critical,digitalSignature");
  add_extension(certificate, certificate, NID_subject_key_identifier, "hash");
  if (issuer != nullptr)
    check_openssl(X509_add1_ext_i2d(certificate, NID_authority_key_identifier, authority_key_id(issuer).get(),
                                    0, 0) == 1,
                  drafting);
  if (names != nullptr)
    check_openssl(X509_add1_ext_i2d(certificate, NID_subject_alt_name, names, 0, 0) == 1, drafting);
  add_purposes(certificate, profile.purposes);
  if (profile.crl_url) add_crl_url(certificate, *profile.crl_url);
  // OpenSSL sets this field only when it signs.
  set_algorithm(const_cast<X509_ALGOR*>(X509_get0_tbs_sigalg(certificate)), signer.oid());
  return {{contents_to_sign(certificate, i2d_re_X509_tbs), signer.oid(), PEM_STRING_X509},
          name_text(X509_get_subject_name(certificate)),
          serial_text(certificate),
          profile.until};
}

}  // namespace

ToBeSigned draft_request(const PublicKey& key, const X509_NAME* subject, GENERAL_NAMES* names) {
  const Request request(check_openssl(X509_REQ_new(), drafting));
  check_openssl(X509_REQ_set_version(request.get(), X509_REQ_VERSION_1) == 1 &&
                    X509_REQ_set_subject_name(request.get(), subject) == 1,
                drafting);
  set_algorithm(set_key_bits(X509_REQ_get_X509_PUBKEY(request.get()), key.raw), key.oid());
  if (names != nullptr) {
    STACK_OF(X509_EXTENSION)* list = nullptr;
    const bool added = X509V3_add1_i2d(&list, NID_subject_alt_name, names, 0, 0) == 1;
    check_openssl(X509_REQ_add_extensions(request.get(), owning(list).get()) == 1 && added, drafting);
  }
  return {contents_to_sign(request.get(), i2d_re_X509_REQ_tbs), key.oid(), PEM_STRING_X509_REQ};
}

CertifiedKey::CertifiedKey(const Path& file, const PublicKey& own_key, std::uint32_t usages,
                           const std::string& purpose)
    : path(file), key(own_key), chain(load_certificates(file, "a certificate")) {
  try {
    std::ranges::stable_sort(chain, std::greater(),
                             [](const Certificate& one) { return expiry_of(one.get()); });
    const auto own = std::ranges::find_if(chain, [&](const Certificate& one) {
      const std::optional<PublicKey> published = hash_based_key(X509_get_X509_PUBKEY(one.get()));
      key.for_prehash = published && published->for_prehash;
      return published && published->raw == own_key.raw &&
             published->set.layout.oid == own_key.set.layout.oid;
    });
    if (own == chain.end()) throw InputError("it is the certificate of another key");
    std::iter_swap(chain.begin(), own);
    require_current(certificate());
    const bool needs_authority = (usages & (KU_KEY_CERT_SIGN | KU_CRL_SIGN)) != 0;
    if (needs_authority && (X509_get_extension_flags(certificate()) & EXFLAG_CA) == 0)
      throw InputError("it is not an authority's");
    if ((X509_get_key_usage(certificate()) & usages) == 0)
      throw InputError("its key usage does not allow that");
    ERR_clear_error();
  } catch (const InputError& error) {
    ERR_clear_error();
    throw InputError("cannot " + purpose + " under " + shown(file) + ": " + error.what(),
                     Code::unfit_certificate);
  }
}

CertificateDraft draft_self_signed(const PublicKey& key, const X509_NAME* subject, GENERAL_NAMES* names,
                                   const CertificateProfile& profile) {
  const Certificate certificate = begin_certificate(subject, subject, start_of_validity(), profile.until);
  set_algorithm(set_key_bits(X509_get_X509_PUBKEY(certificate.get()), key.raw), key.oid());
  return finish_draft(certificate.get(), nullptr, key, names, profile);
}

CheckedRequest::CheckedRequest(const Path& path) {
  constexpr int least_security_bits = 112;
  SignedObject object = SignedObject::read(path);
  try {
    if (!object.request) throw InputError("it is a " + object.kind());
    const VerifyingKey key = VerifyingKey::of(X509_REQ_get_X509_PUBKEY(object.request.get()));
    if (const Verdict verdict = object.verify(key); !verdict.valid)
      throw InputError("its signature is invalid: " + verdict.reason);
    if (key.other && EVP_PKEY_get_security_bits(key.other.get()) < least_security_bits)
      throw InputError("its key is too short; RSA needs at least 2,048 bits, and a curve 224");
    if (int spelt_out = 0;
        key.other &&
        EVP_PKEY_get_int_param(key.other.get(), OSSL_PKEY_PARAM_EC_DECODED_FROM_EXPLICIT_PARAMS,
                               &spelt_out) == 1 &&
        spelt_out != 0)
      throw InputError("its key spells its curve out, and RFC 5480 allows only named ones");
    request = std::move(object.request);
    if (X509_NAME_entry_count(subject()) == 0) throw InputError("its subject is empty");
  } catch (const InputError& error) {
    throw InputError("cannot use " + shown(path) + " as a request: " + error.what(), Code::invalid_request,
                     {{"path", path}});
  }
  constexpr int absent = -1;
  int found = absent;
  names.reset(static_cast<GENERAL_NAMES*>(X509V3_get_d2i(owning(X509_REQ_get_extensions(request.get())).get(),
                                                         NID_subject_alt_name, &found, nullptr)));
  asks_for_names = found != absent;
  if (!are_well_formed(names.get())) names.reset();
  ERR_clear_error();
}

bool CertificateDraft::is_like(const X509* other) const {
  const auto essence = [](const X509* certificate) {
    return std::array{to_der(X509_get_subject_name(certificate), i2d_X509_NAME),
                      to_der(X509_get_issuer_name(certificate), i2d_X509_NAME),
                      to_der(X509_get_X509_PUBKEY(certificate), i2d_X509_PUBKEY),
                      X509_get_ext_count(certificate) > 0
                          ? to_der(X509_get0_extensions(certificate), i2d_X509_EXTENSIONS)
                          : Bytes()};
  };
  const auto days_of = [](const X509* certificate) {
    int days = 0;
    ASN1_TIME_diff(&days, nullptr, X509_get0_notBefore(certificate), X509_get0_notAfter(certificate));
    return days;
  };
  const Certificate own = SignedObject::parse(as_bytes(pem_with(Bytes(1)))).certificate;
  return essence(own.get()) == essence(other) &&
         (days_of(own.get()) == days_of(other) || until == expiry_of(other));
}

CertificateDraft draft_certificate(const CertifiedKey& issuer, const CheckedRequest& request,
                                   GENERAL_NAMES* names, const CertificateProfile& profile) {
  X509* above = issuer.certificate();
  const auto refuse = [&](const std::string& cause) {
    throw InputError("cannot issue that certificate under " + shown(issuer.path) + ": " + cause,
                     Code::unfit_certificate);
  };
  if (profile.until > expiry_of(above))
    refuse(std::format("it would outlast that one, which ends at {:%FT%TZ}", expiry_of(above)));
  if (const long left = X509_get_pathlen(above);
      profile.is_authority && left >= 0 && std::cmp_greater_equal(profile.path_length.value_or(0), left))
    refuse(std::format("its path length of {} does not allow such an authority below it", left));
  if (X509_NAME_cmp(request.subject(), X509_get_subject_name(above)) == 0 && !profile.is_authority)
    refuse("the request has the authority's own subject");

  const Certificate certificate =
      begin_certificate(request.subject(), X509_get_subject_name(above), start_of_validity(), profile.until);
  const unsigned char* bits = nullptr;
  int size = 0;
  X509_ALGOR* algorithm = nullptr;
  X509_PUBKEY_get0_param(nullptr, &bits, &size, &algorithm, X509_REQ_get_X509_PUBKEY(request.request.get()));
  X509_ALGOR* copy =
      set_key_bits(X509_get_X509_PUBKEY(certificate.get()), {bits, static_cast<std::size_t>(size)});
  check_openssl(X509_ALGOR_copy(copy, algorithm) == 1, drafting);
  return finish_draft(certificate.get(), above, issuer.key, names, profile);
}

}  // namespace hashgrove
