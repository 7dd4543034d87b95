// draft_crl of issuing.hpp.
#include <openssl/err.h>
#include <openssl/pem.h>

#include <set>

#include "host/base/text.hpp"
#include "host/pki/drafting.hpp"
#include "host/pki/issuing.hpp"

namespace hashgrove {
namespace {

using Number = Owned<BIGNUM, BN_free>;
using Integer = Owned<ASN1_INTEGER, ASN1_INTEGER_free>;
using Time = Owned<ASN1_TIME, ASN1_TIME_free>;

/// RFC 5280, 5.3.1. A hold is left out, since no later CRL of ours could lift it.
int reason_code(const std::string& reason) {
  const std::map<std::string, int> codes = {{"keyCompromise", 1},        {"cACompromise", 2},
                                            {"affiliationChanged", 3},   {"superseded", 4},
                                            {"cessationOfOperation", 5}, {"privilegeWithdrawn", 9}};
  std::vector<std::string> names;
  for (const auto& [name, code] : codes) {
    if (ascii_upper(name) == ascii_upper(reason)) return code;
    names.push_back(name);
  }
  throw InputError("unknown reason " + in_quotes(reason) + "; choose from " + joined(names, ", "));
}

/// As OpenSSL prints one, with or without colons.
Integer serial_in(const std::string& typed) {
  constexpr std::size_t most_bytes = 20;
  std::string digits = ascii_upper(trimmed(typed));
  for (const std::string_view prefix : {"SERIAL=", "0X"})
    digits.erase(0, digits.starts_with(prefix) ? prefix.size() : 0);
  std::erase(digits, ':');
  const Bytes bytes = from_hex(std::string(digits.size() % 2, '0') + digits).value_or(Bytes());
  if (bytes.empty() || bytes.size() > most_bytes)
    throw InputError(in_quotes(typed) + " is not a serial number of up to 20 bytes in hex");
  const Number number(
      check_openssl(BN_bin2bn(bytes.data(), static_cast<int>(bytes.size()), nullptr), drafting));
  return Integer(check_openssl(BN_to_ASN1_INTEGER(number.get(), nullptr), drafting));
}

/// `kind` is as SignedObject gives it.
SignedObject issued_by(const CertifiedKey& issuer, const Path& path, const std::string& kind) {
  SignedObject object = SignedObject::read(path);
  if (object.kind() != kind) throw InputError(shown(path) + " is a " + object.kind() + ", and not a " + kind);
  const X509_NAME* name =
      object.crl ? X509_CRL_get_issuer(object.crl.get()) : X509_get_issuer_name(object.certificate.get());
  if (X509_NAME_cmp(name, X509_get_subject_name(issuer.certificate())) != 0 ||
      !object.verify({issuer.key}).valid)
    throw InputError(shown(path) + " was not issued under " + shown(issuer.path), Code::unfit_certificate);
  return object;
}

/// 0 if it has none.
Number number_of(const X509_CRL* crl) {
  const Integer number(
      static_cast<ASN1_INTEGER*>(X509_CRL_get_ext_d2i(crl, NID_crl_number, nullptr, nullptr)));
  return Number(check_openssl(number ? ASN1_INTEGER_to_BN(number.get(), nullptr) : BN_new(), drafting));
}

class CrlBuilder {
 public:
  explicit CrlBuilder(const std::string& reason) : reason_(reason.empty() ? 0 : reason_code(reason)) {}

  void carry_on_from(X509_CRL* previous) {
    number_ = number_of(previous);
    const STACK_OF(X509_REVOKED)* entries = X509_CRL_get_REVOKED(previous);
    for (int i = 0; i < sk_X509_REVOKED_num(entries); ++i)
      add(Entry(X509_REVOKED_dup(sk_X509_REVOKED_value(entries, i))));
  }

  /// Going on from an older one would take back what was revoked since.
  void require_no_later(const CertifiedKey& issuer, const Path& path) const {
    Crl other;
    try {
      if (std::error_code unknown; is_regular_file(path, unknown)) other = issued_by(issuer, path, "CRL").crl;
    } catch (const InputError&) {
      return;
    }
    if (other && BN_cmp(number_of(other.get()).get(), number_.get()) > 0)
      throw InputError(shown(path) + " is a later CRL of this authority, so go on from the latest",
                       Code::bad_usage);
  }

  /// One that is revoked already keeps its date and its reason.
  void revoke(ASN1_INTEGER* serial) {
    Entry entry(check_openssl(X509_REVOKED_new(), drafting));
    const Owned<ASN1_ENUMERATED, ASN1_ENUMERATED_free> code(check_openssl(ASN1_ENUMERATED_new(), drafting));
    check_openssl(
        X509_REVOKED_set_serialNumber(entry.get(), serial) == 1 &&
            X509_REVOKED_set_revocationDate(entry.get(), time_at(start_of_validity()).get()) == 1 &&
            ASN1_ENUMERATED_set(code.get(), reason_) == 1 &&
            (reason_ == 0 || X509_REVOKED_add1_ext_i2d(entry.get(), NID_crl_reason, code.get(), 0, 0) == 1),
        drafting);
    add(std::move(entry));
  }

  CrlDraft finish(const CertifiedKey& issuer, std::chrono::sys_seconds next_update) {
    X509_CRL* crl = crl_.get();
    check_openssl(BN_add_word(number_.get(), 1) == 1, drafting);
    const Integer number(check_openssl(BN_to_ASN1_INTEGER(number_.get(), nullptr), drafting));
    check_openssl(X509_CRL_set_version(crl, X509_CRL_VERSION_2) == 1 &&
                      X509_CRL_set_issuer_name(crl, X509_get_subject_name(issuer.certificate())) == 1 &&
                      X509_CRL_set1_lastUpdate(crl, time_at(start_of_validity()).get()) == 1 &&
                      X509_CRL_set1_nextUpdate(crl, time_at(next_update).get()) == 1 &&
                      X509_CRL_add1_ext_i2d(crl, NID_authority_key_identifier,
                                            authority_key_id(issuer.certificate()).get(), 0, 0) == 1 &&
                      X509_CRL_add1_ext_i2d(crl, NID_crl_number, number.get(), 0, 0) == 1 &&
                      X509_CRL_sort(crl) == 1,
                  drafting);
    // OpenSSL sets this field only when it signs.
    set_algorithm(const_cast<X509_ALGOR*>(X509_CRL_get0_tbs_sigalg(crl)), issuer.key.oid());
    const std::unique_ptr<char, void (*)(char*)> decimal(check_openssl(BN_bn2dec(number_.get()), drafting),
                                                         [](char* text) { OPENSSL_free(text); });
    return {{contents_to_sign(crl, i2d_re_X509_CRL_tbs), issuer.key.oid(), PEM_STRING_X509_CRL},
            decimal.get(),
            serials_.size()};
  }

 private:
  using Entry = Owned<X509_REVOKED, X509_REVOKED_free>;

  static Time time_at(std::chrono::sys_seconds time) {
    return Time(check_openssl(ASN1_TIME_set(nullptr, time.time_since_epoch().count()), drafting));
  }

  void add(Entry entry) {
    if (serials_
            .insert(to_der(X509_REVOKED_get0_serialNumber(check_openssl(entry.get(), drafting)),
                           i2d_ASN1_INTEGER))
            .second)
      check_openssl(X509_CRL_add0_revoked(crl_.get(), entry.release()) == 1, drafting);
  }

  int reason_;
  Crl crl_{check_openssl(X509_CRL_new(), drafting)};
  Number number_{check_openssl(BN_new(), drafting)};
  std::set<Bytes> serials_;
};

}  // namespace

CrlDraft draft_crl(const CertifiedKey& issuer, const CrlOrder& order) {
  if (!order.reason.empty() && order.certificates.empty() && order.serials.empty())
    throw InputError("a reason is given, and nothing to revoke", Code::bad_usage);
  CrlBuilder builder(order.reason);
  if (order.previous) {
    const SignedObject previous = issued_by(issuer, *order.previous, "CRL");
    if (X509_CRL_get_ext_by_critical(previous.crl.get(), 1, -1) >= 0)
      throw InputError(
          shown(*order.previous) +
          " is a delta CRL, or covers only some certificates, so it is not a whole list to go on from");
    builder.carry_on_from(previous.crl.get());
  }
  for (const Path& path : order.others) builder.require_no_later(issuer, path);
  for (const Path& path : order.certificates)
    builder.revoke(X509_get_serialNumber(issued_by(issuer, path, "certificate").certificate.get()));
  for (const std::string& serial : order.serials) builder.revoke(serial_in(serial).get());
  ERR_clear_error();
  return builder.finish(issuer, order.next_update);
}

}  // namespace hashgrove
