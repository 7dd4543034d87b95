// The configuration file. docs/server.md describes each setting.
#pragma once

#include <set>

#include "host/base/files.hpp"
#include "host/base/openssl.hpp"
#include "server/config/address.hpp"
#include "server/jobs/quota.hpp"
#include "server/postgres/url.hpp"

namespace hashgrove::server {

/// Any role may see the jobs of its tenant, and `oversee` those of all. docs/access.md has the rest.
enum class Role : std::uint8_t { create, fetch, remove, oversee };
using Roles = std::set<Role>;
/// As the configuration and the API spell it.
std::string name_of(Role role);

/// Credentials, and what they may do.
struct Grant {
  std::vector<Digest> token_digests{};
  std::set<std::string> certificate_names{};
  std::set<std::pair<std::string, std::string>> oidc_claims{};  // a name and a value
  Roles roles = {Role::create, Role::fetch, Role::remove};
};

struct Tenant {
  std::string name;
  std::vector<Grant> grants{Grant{}};  // its own, and then those of its callers
  Quota quota{};
  std::uint64_t max_calls = 256;
  std::uint64_t max_calls_per_second = 500;
  /// Without a list, everything is allowed.
  std::optional<std::set<std::string>> allowed_params{};
  std::optional<std::set<std::string>> allowed_recipients{};

  [[nodiscard]] bool may_use(const ParameterSet& set) const {
    return !allowed_params || allowed_params->contains(set.name);
  }
};

struct TlsSettings {
  Path certificate;
  Path private_key;
  std::optional<Path> client_ca;
  bool hybrid_only;
};

/// The provider whose JWTs are taken as bearer tokens.
struct OidcSettings {
  std::string issuer;
  std::string audience;
  /// Where its key set is. With neither, the issuer's discovery document says.
  std::string keys_url{};
  std::optional<Path> keys_file{};
  std::optional<Path> ca{};
  std::chrono::seconds refresh = std::chrono::minutes(5);

  bool operator==(const OidcSettings&) const = default;
};

/// Who signs the jobs' statements. The first two may be store URIs.
struct MakerSettings {
  Path key;
  std::optional<Path> certificate{};
  std::optional<Path> passphrase_file{};
};

/// The settings that are read only at the start.
struct FixedSettings {
  Address listen = Address::usual();
  std::optional<Address> metrics{};
  std::optional<Address> health{};
  std::optional<DatabaseUrl> database{};
  std::chrono::seconds lease{15};
  std::optional<Path> audit_log{};
  std::uint64_t spare_bytes = std::uint64_t{32} << 20;
  bool reflection = true;
};

struct Config {
  FixedSettings fixed{};
  std::chrono::seconds retention = std::chrono::days(7);
  std::chrono::seconds stall_timeout{60};
  std::optional<TlsSettings> tls{};
  std::optional<OidcSettings> oidc{};
  std::vector<Tenant> tenants{};
  std::optional<MakerSettings> maker{};
};

/// An InputError names the file, the line and the setting. It quotes no value that might be a token.
Config read_config(const Path& file);

/// The names of the settings that differ, and that only a restart puts in force.
std::vector<std::string> needing_a_restart(const Config& running, const Config& wanted);

}  // namespace hashgrove::server
