#include "server/config/tls_files.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>

#include <format>

#include "host/sealing/key_file.hpp"
#include "host/util/text.hpp"
#include "kernels/errors.hpp"

namespace hashgrove::server {
namespace {

KeyFile read_key_file(const Path& path) {
  constexpr std::size_t most_bytes = std::size_t{4} << 20;  // a system's bundle of authorities fits
  return KeyFile(read_file<SecretBytes>(path, most_bytes));
}

}  // namespace

std::string pem_of(const X509* certificate) {
  const Bio out = writing_bio();
  check_openssl(PEM_write_bio_X509(out.get(), certificate) == 1, "encoding a certificate");
  return std::string(as_text(contents_of(out.get())));
}

std::string pem_of(const EVP_PKEY* private_key) {
  const Bio out = writing_bio();
  check_openssl(PEM_write_bio_PrivateKey(out.get(), private_key, nullptr, nullptr, 0, nullptr, nullptr) == 1,
                "encoding a key");
  return std::string(as_text(contents_of(out.get())));
}

std::string read_certificates(const Path& path) {
  const KeyFile file = read_key_file(path);
  const std::vector<Certificate> certificates = file.certificates();
  if (certificates.empty() || certificates.size() < file.count("BEGIN CERTIFICATE-----"))
    throw InputError("cannot use " + shown(path) + ": it is not a PEM or DER certificate, or it is damaged");
  std::string pem;
  for (const Certificate& certificate : certificates) pem += pem_of(certificate.get());
  return pem;
}

TlsIdentity read_tls_identity(const Path& chain, const Path& key) {
  const std::string chain_pem = read_certificates(chain);
  const Certificate certificate = KeyFile(as_bytes(chain_pem)).certificate();
  const EvpKey private_key = read_key_file(key).private_key();
  if (!private_key)
    throw InputError("cannot use " + shown(key) +
                     ": it is not an unencrypted PEM or DER private key, or it is damaged");
  if (X509_check_private_key(certificate.get(), private_key.get()) != 1) {
    ERR_clear_error();
    throw InputError(shown(key) + " is not the key of the first certificate in " + shown(chain));
  }

  std::tm end{};
  check_openssl(ASN1_TIME_to_tm(X509_get0_notAfter(certificate.get()), &end) == 1, "reading a certificate");
  const std::chrono::sys_seconds expiry{std::chrono::seconds(timegm(&end))};
  if (X509_cmp_current_time(X509_get0_notAfter(certificate.get())) < 0)
    throw InputError(std::format("cannot use {}: it expired at {:%FT%TZ}", shown(chain), expiry));
  return {chain_pem, pem_of(private_key.get()), expiry};
}

}  // namespace hashgrove::server
