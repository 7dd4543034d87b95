#include "host/keys/certificate.hpp"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <format>

#include "host/base/text.hpp"

namespace hashgrove {
namespace {

constexpr const char* making_a_certificate = "making a certificate";

}  // namespace

Name common_name(const std::string& text) {
  Name name(check_openssl(X509_NAME_new(), making_a_certificate));
  if (is_printable(text) &&
      X509_NAME_add_entry_by_NID(name.get(), NID_commonName, MBSTRING_UTF8, as_bytes(text).data(),
                                 static_cast<int>(text.size()), -1, 0) == 1)
    return name;
  ERR_clear_error();
  throw InputError("the name " + in_quotes(text) + " must have 1 to 64 characters, and no control character");
}

std::string name_text(const X509_NAME* name) {
  const Bio out = writing_bio();
  X509_NAME_print_ex(out.get(), name, 0, XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB);
  ERR_clear_error();
  return printable(as_text(contents_of(out.get())));
}

Certificate begin_certificate(const X509_NAME* subject, const X509_NAME* issuer,
                              std::chrono::sys_seconds from, std::chrono::sys_seconds until) {
  constexpr int serial_bits = 127;
  Certificate certificate(check_openssl(X509_new(), making_a_certificate));
  X509* made = certificate.get();
  const Owned<BIGNUM, BN_free> serial(check_openssl(BN_new(), making_a_certificate));
  check_openssl(X509_set_version(made, X509_VERSION_3) == 1 &&
                    BN_rand(serial.get(), serial_bits, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1 &&
                    BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(made)) != nullptr &&
                    X509_set_subject_name(made, subject) == 1 && X509_set_issuer_name(made, issuer) == 1 &&
                    ASN1_TIME_set(X509_getm_notBefore(made), from.time_since_epoch().count()) != nullptr &&
                    ASN1_TIME_set(X509_getm_notAfter(made), until.time_since_epoch().count()) != nullptr,
                making_a_certificate);
  return certificate;
}

void add_extension(X509* certificate, X509* issuer, int kind, const std::string& value) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  const Extension extension(
      check_openssl(X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str()), making_a_certificate));
  check_openssl(X509_add_ext(certificate, extension.get(), -1) == 1, making_a_certificate);
}

std::string serial_text(const X509* certificate) {
  const ASN1_INTEGER* serial = X509_get0_serialNumber(certificate);
  return to_hex({ASN1_STRING_get0_data(serial), static_cast<std::size_t>(ASN1_STRING_length(serial))});
}

std::chrono::sys_seconds time_of(const ASN1_TIME* time) {
  std::tm parts{};
  if (ASN1_TIME_to_tm(time, &parts) == 1)
    return std::chrono::sys_seconds(std::chrono::seconds(timegm(&parts)));
  ERR_clear_error();
  throw InputError("it has a date that cannot be read");
}

void require_current(const X509* certificate) {
  const std::chrono::sys_seconds start = time_of(X509_get0_notBefore(certificate));
  if (expiry_of(certificate) < seconds_now())
    throw InputError(std::format("its certificate expired at {:%FT%TZ}", expiry_of(certificate)));
  if (start > seconds_now())
    throw InputError(
        std::format("its certificate is not valid before {:%FT%TZ}, by this machine's clock", start));
}

}  // namespace hashgrove
