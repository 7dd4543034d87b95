// The contents of requests, certificates and CRLs (RFC 2986, RFC 5280). Whatever can be refused is refused
// here, with an InputError, and so before an index is spent.
#pragma once

#include "host/pki/names.hpp"
#include "host/pki/signed_object.hpp"

namespace hashgrove {

ToBeSigned draft_request(const PublicKey& key, const X509_NAME* subject, GENERAL_NAMES* names);

/// One of our own keys, with its certificate.
struct CertifiedKey {
  /// The certificate must be that key's, be current, and allow one of those `usages`, which are OpenSSL's KU_
  /// bits. `purpose` is for the error, as in "sign CRLs". The file may have a chain.
  CertifiedKey(const Path& file, const PublicKey& own_key, std::uint32_t usages, const std::string& purpose);

  [[nodiscard]] X509* certificate() const { return chain[0].get(); }

  Path path;
  PublicKey key;                   // as the certificate publishes it
  std::vector<Certificate> chain;  // its own comes first
};

struct CertificateProfile {
  bool is_authority = false;
  std::optional<unsigned> path_length{};
  std::chrono::sys_seconds until{};
  std::vector<std::string> purposes{};  // extended key usages, by OpenSSL's names or in numbers
  std::optional<std::string> crl_url{};
};

struct CertificateDraft : ToBeSigned {
  /// Whether that one differs only in its serial number and in when it was issued.
  [[nodiscard]] bool is_like(const X509* other) const;

  std::string subject;
  std::string serial;  // in hex
  std::chrono::sys_seconds until;
};

CertificateDraft draft_self_signed(const PublicKey& key, const X509_NAME* subject, GENERAL_NAMES* names,
                                   const CertificateProfile& profile);

/// A request of any algorithm, whose signature has been verified.
struct CheckedRequest {
  /// The error names the file.
  explicit CheckedRequest(const Path& path);

  [[nodiscard]] const X509_NAME* subject() const { return X509_REQ_get_subject_name(request.get()); }

  Request request;
  bool asks_for_names = false;
  GeneralNames names;  // null unless it asks for some that are well formed
};

/// Of the request it takes the subject and the key. Every extension comes from the other arguments.
CertificateDraft draft_certificate(const CertifiedKey& issuer, const CheckedRequest& request,
                                   GENERAL_NAMES* names, const CertificateProfile& profile);

struct CrlOrder {
  std::optional<Path> previous;  // whose entries it keeps
  std::vector<Path> certificates;
  std::vector<std::string> serials;  // in hex
  std::string reason;                // as RFC 5280 spells it, or empty
  std::chrono::sys_seconds next_update;
  std::vector<Path> others{};  // files that may be CRLs, none of which may be later than the previous one
};

struct CrlDraft : ToBeSigned {
  std::string number;  // in decimal
  std::uint64_t entries;
};

CrlDraft draft_crl(const CertifiedKey& issuer, const CrlOrder& order);

}  // namespace hashgrove
