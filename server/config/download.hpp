// Fetching an OIDC provider's documents, by libcurl.
#pragma once

#include "hashgrove/common.hpp"

namespace hashgrove::server {

/// Throws an InputError unless it is https, or http to a loopback address.
void require_safe_url(const std::string& url);

/// At most 1 MiB, within 5 s, and without following a redirect. `ca` takes the place of the system's
/// authorities.
std::string download(const std::string& url, const std::optional<Path>& ca);

}  // namespace hashgrove::server
