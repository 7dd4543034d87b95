#include "server/config/tls_files.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <format>

#include "host/base/text.hpp"
#include "host/keys/key_file.hpp"

namespace hashgrove::server {
namespace {

/// `use` may throw an InputError about "it".
template <class Use>
auto with_key_file(const Path& path, const Use& use) {
  constexpr std::size_t most_bytes = std::size_t{4} << 20;  // a system's bundle of authorities fits
  KeyFile file(read_file<SecretBytes>(path, most_bytes));
  try {
    file.unlock_without_passphrase();
    file.require_whole();
    return use(file);
  } catch (const InputError& error) {
    throw InputError("cannot use " + shown(path) + ": " + error.what(), error);
  }
}

std::vector<Certificate> certificates_in(const Path& path) {
  return with_key_file(path, [](const KeyFile& file) {
    if (file.certificates().empty()) throw InputError(file.what_it_is_not("a certificate"));
    std::vector<Certificate> all;
    for (const Certificate& certificate : file.certificates())
      all.emplace_back(check_openssl(X509_dup(certificate.get()), "copying a certificate"));
    return all;
  });
}

EvpKey private_key_in(const Path& path) {
  return with_key_file(path, [](const KeyFile& file) {
    if (file.is_locked())
      throw InputError(
          "it is encrypted; 'openssl pkey -in FILE', or 'openssl pkcs12 -noenc -in FILE', decrypts it");
    if (file.private_key() == nullptr) throw InputError(file.what_it_is_not("a private key"));
    EVP_PKEY_up_ref(file.private_key());
    return EvpKey(file.private_key());
  });
}

/// TLS wants each certificate followed by its issuer's. Those that are not on that way come last.
void put_in_order(std::vector<Certificate>& chain) {
  for (auto last = chain.begin(); last + 1 < chain.end(); ++last) {
    const auto issuer = std::find_if(last + 1, chain.end(), [&](const Certificate& other) {
      return X509_check_issued(other.get(), last->get()) == X509_V_OK;
    });
    if (issuer != chain.end()) std::iter_swap(last + 1, issuer);
  }
}

std::string pem_of_all(const std::vector<Certificate>& certificates) {
  std::string pem;
  for (const Certificate& certificate : certificates) pem += pem_of(certificate.get());
  return pem;
}

}  // namespace

std::string private_pem_of(const EVP_PKEY* private_key) {
  const Bio out = writing_bio();
  check_openssl(PEM_write_bio_PrivateKey(out.get(), private_key, nullptr, nullptr, 0, nullptr, nullptr) == 1,
                "encoding a key");
  return std::string(as_text(contents_of(out.get())));
}

std::string read_certificates(const Path& path) { return pem_of_all(certificates_in(path)); }

TlsIdentity read_tls_identity(const Path& chain, const Path& key) {
  std::vector<Certificate> certificates = certificates_in(chain);
  const EvpKey private_key = private_key_in(key);
  const auto own = std::ranges::find_if(certificates, [&](const Certificate& certificate) {
    return X509_check_private_key(certificate.get(), private_key.get()) == 1;
  });
  ERR_clear_error();
  if (own == certificates.end())
    throw InputError(shown(key) + " is not the key of any certificate in " + shown(chain));
  std::iter_swap(certificates.begin(), own);
  put_in_order(certificates);

  const std::chrono::sys_seconds expiry = expiry_of(certificates[0].get());
  if (X509_cmp_current_time(X509_get0_notAfter(certificates[0].get())) < 0)
    throw InputError(std::format("cannot use {}: it expired at {:%FT%TZ}", shown(chain), expiry));
  return {pem_of_all(certificates), private_pem_of(private_key.get()), expiry};
}

}  // namespace hashgrove::server
