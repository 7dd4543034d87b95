// The steps that all of hashgrove's X.509 certificates share, and what people are told of one.
#pragma once

#include <chrono>

#include "host/base/openssl.hpp"

namespace hashgrove {

using Name = Owned<X509_NAME, X509_NAME_free>;
using Extension = Owned<X509_EXTENSION, X509_EXTENSION_free>;

/// The end of a certificate that is never to expire (RFC 5280, 4.1.2.5).
inline constexpr std::chrono::sys_seconds no_expiry{std::chrono::seconds(253'402'300'799)};

inline std::chrono::sys_seconds seconds_now() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

/// An InputError unless it has 1 to 64 characters, none of them a control character.
Name common_name(const std::string& text);
/// As in RFC 4514, and printable.
std::string name_text(const X509_NAME* name);

/// Of version 3, with a random serial number. It has no key, no extension and no signature yet.
Certificate begin_certificate(const X509_NAME* subject, const X509_NAME* issuer,
                              std::chrono::sys_seconds from, std::chrono::sys_seconds until);
/// `value` is in OpenSSL's syntax for that kind, and must not hold a user's text.
void add_extension(X509* certificate, X509* issuer, int kind, const std::string& value);

/// In hex.
std::string serial_text(const X509* certificate);
std::chrono::sys_seconds time_of(const ASN1_TIME* time);
inline std::chrono::sys_seconds expiry_of(const X509* certificate) {
  return time_of(X509_get0_notAfter(certificate));
}
/// An InputError about "its certificate" if that has expired, or is not valid yet.
void require_current(const X509* certificate);

inline std::string pem_of(const X509* certificate) {
  return in_pem("CERTIFICATE", to_der(certificate, i2d_X509));
}

}  // namespace hashgrove
