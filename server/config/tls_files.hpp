// Certificates and keys for TLS. gRPC takes only tidy PEM and reports a fault late and vaguely, so they are
// read, checked and written out again here. An InputError names the file.
#pragma once

#include <chrono>

#include "host/base/files.hpp"
#include "host/base/openssl.hpp"
#include "host/keys/certificate.hpp"

namespace hashgrove::server {

struct TlsIdentity {
  std::string chain_pem;
  std::string key_pem;
  std::chrono::sys_seconds expiry;
};

/// Every certificate of a file that KeyFile reads, of which there must be one at least.
std::string read_certificates(const Path& path);

/// The chain may be in any order. The key must be that of one of its certificates, which must not have
/// expired.
TlsIdentity read_tls_identity(const Path& chain, const Path& key);

std::string private_pem_of(const EVP_PKEY* private_key);

}  // namespace hashgrove::server
