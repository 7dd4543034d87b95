#include "server/config/config.hpp"

#include <algorithm>

#include "host/base/text.hpp"
#include "host/keys/private_key.hpp"
#include "server/config/download.hpp"
#include "server/config/settings.hpp"

namespace hashgrove::server {
namespace {

constexpr std::array role_names = {"create", "fetch", "delete", "operator"};

Digest parse_digest(const std::string& hex, const std::string& remedy) {
  const std::optional<Bytes> bytes = from_hex(trimmed(hex));
  Digest digest{};
  if (!bytes || bytes->size() != digest.size()) throw InputError("each must be 64 hex digits: " + remedy);
  std::ranges::copy(*bytes, digest.begin());
  return digest;
}

/// A credential must name one tenant.
class Credentials {
 public:
  void claim(const std::string& credential, const std::string& tenant) {
    const std::string& owner = owners_.emplace(credential, tenant).first->second;
    if (owner != tenant) throw InputError("one of these is also given to the tenant " + owner);
  }

 private:
  std::map<std::string, std::string> owners_;
};

bool is_plain_name(const std::string& name) {
  constexpr std::size_t longest = 64;
  return !name.empty() && name.size() <= longest &&
         ascii_upper(name).find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.") == std::string::npos;
}

Grant read_grant(const std::string& tenant, Settings& settings, const Config& config,
                 Credentials& credentials) {
  Grant grant;
  settings.texts("token_sha256", [&](const std::string& hex) {
    const Digest digest =
        parse_digest(hex, "the hash that 'hashgrove token' printed, and never the token itself");
    if (digest == sha256({})) throw InputError("one is the hash of an empty token");
    credentials.claim("token " + to_hex(digest), tenant);
    grant.token_digests.push_back(digest);
  });
  settings.texts("certificate_names", [&](const std::string& certificate_name) {
    if (!config.tls || !config.tls->client_ca)
      throw InputError("it needs tls.client_ca, the authority that issues those certificates");
    if (certificate_name.empty()) throw InputError("a name cannot be empty");
    credentials.claim("name " + certificate_name, tenant);
    grant.certificate_names.insert(certificate_name);
  });
  settings.texts("oidc_claims", [&](const std::string& claim) {
    if (!config.oidc) throw InputError("it needs the table [oidc], which names the provider of those tokens");
    const std::size_t equals = std::min(claim.find('='), claim.size());
    const std::string name(trimmed(claim.substr(0, equals)));
    const std::string value(trimmed(claim.substr(std::min(equals + 1, claim.size()))));
    if (name.empty() || value.empty())
      throw InputError(R"(each must be NAME=VALUE, such as "groups=factory")");
    credentials.claim("claim " + name + "=" + value, tenant);
    grant.oidc_claims.emplace(name, value);
  });
  Roles roles;
  const bool names_roles = settings.texts("roles", [&](const std::string& name) {
    const auto* found = std::ranges::find(role_names, name);
    if (found == role_names.end()) throw InputError("each must be create, fetch, delete or operator");
    roles.insert(static_cast<Role>(found - role_names.begin()));
  });
  if (names_roles) grant.roles = roles;
  return grant;
}

Tenant read_tenant(const std::string& name, Settings settings, const Config& config,
                   Credentials& credentials) {
  Tenant tenant{name, {read_grant(name, settings, config, credentials)}};
  std::optional<Settings> callers = settings.table("callers");
  for (const std::string& caller : callers ? callers->keys() : std::vector<std::string>()) {
    std::optional<Settings> of_caller = callers ? callers->table(caller) : std::nullopt;
    if (!of_caller) continue;
    tenant.grants.push_back(read_grant(name, *of_caller, config, credentials));
    of_caller->refuse_others();
    if (std::ranges::count(of_caller->keys(), "roles") == 0) of_caller->refuse("roles", "it is missing");
  }

  Quota& quota = tenant.quota;
  quota.max_pending_work = settings.number("max_pending_work", 0).value_or(quota.max_pending_work);
  quota.max_stored_bytes = settings.size("max_stored_bytes").value_or(quota.max_stored_bytes);
  quota.max_jobs = settings.number("max_jobs", 0).value_or(quota.max_jobs);
  tenant.max_calls = settings.number("max_calls", 1).value_or(tenant.max_calls);
  tenant.max_calls_per_second =
      settings.number("max_calls_per_second", 1).value_or(tenant.max_calls_per_second);

  if (std::set<std::string> names; settings.texts(
          "allowed_params", [&](const std::string& set) { names.insert(find_parameter_set(set).name); })) {
    tenant.allowed_params = names;
  }
  if (std::set<std::string> fingerprints; settings.texts("allowed_recipients", [&](const std::string& hex) {
        fingerprints.insert(to_hex(parse_digest(hex, "a fingerprint, as 'hashgrove identity' prints it")));
      })) {
    tenant.allowed_recipients = fingerprints;
  }
  settings.refuse_others();
  return tenant;
}

void read_server(Settings settings, Config& config) {
  constexpr std::uint64_t least_spare_bytes = std::uint64_t{8} << 20;
  FixedSettings& fixed = config.fixed;
  settings.text("listen", [&](const std::string& text) { fixed.listen = Address::parse(text); });
  settings.text("metrics", [&](const std::string& text) { fixed.metrics = Address::parse(text); });
  settings.text("health", [&](const std::string& text) { fixed.health = Address::parse(text); });
  settings.text("database", [&](const std::string& text) { fixed.database.emplace(text); });
  fixed.lease = settings.duration("lease").value_or(fixed.lease);
  fixed.reflection = settings.flag("reflection").value_or(fixed.reflection);
  fixed.audit_log = settings.path("audit_log");
  fixed.spare_bytes = settings.size("spare_bytes").value_or(fixed.spare_bytes);
  if (fixed.spare_bytes < least_spare_bytes)
    settings.refuse("spare_bytes", "it must be at least 8 MiB, which deleting a job on a full disk needs");
  config.retention = settings.duration("retention").value_or(config.retention);
  config.stall_timeout = settings.duration("stall_timeout").value_or(config.stall_timeout);
  settings.refuse_others();
}

TlsSettings read_tls(Settings settings) {
  TlsSettings tls{settings.path("certificate").value_or(""), settings.path("private_key").value_or(""),
                  settings.path("client_ca"), settings.flag("hybrid_only").value_or(false)};
  settings.refuse_others();
  if (tls.certificate.empty()) settings.refuse("certificate", "it is missing");
  if (tls.private_key.empty()) settings.refuse("private_key", "it is missing");
  return tls;
}

MakerSettings read_maker(Settings settings) {
  const auto file_or_uri = [&](const std::string& name) {
    std::optional<Path> where = settings.path(name);
    settings.text(name, [&](const std::string& text) {
      require_no_pin_in(text);
      if (is_store_uri(text)) where = text;
    });
    return where;
  };
  MakerSettings maker{file_or_uri("key").value_or(""), file_or_uri("certificate"),
                      settings.path("passphrase_file")};
  settings.refuse_others();
  if (maker.key.empty()) settings.refuse("key", "it is missing");
  return maker;
}

OidcSettings read_oidc(Settings settings) {
  OidcSettings oidc;
  settings.text("issuer", [&](const std::string& text) { oidc.issuer = text; });
  settings.text("audience", [&](const std::string& text) { oidc.audience = text; });
  settings.text("keys_url", [&](const std::string& text) { require_safe_url(oidc.keys_url = text); });
  oidc.keys_file = settings.path("keys_file");
  oidc.ca = settings.path("ca");
  oidc.refresh = settings.duration("refresh").value_or(oidc.refresh);
  settings.refuse_others();
  if (oidc.issuer.empty()) settings.refuse("issuer", "it is missing");
  if (oidc.audience.empty())
    settings.refuse("audience", "it is missing, and a token for any other service would do without it");
  if (oidc.keys_file && !oidc.keys_url.empty()) settings.refuse("keys_file", "give it or keys_url, not both");
  if (!oidc.keys_file && oidc.keys_url.empty()) settings.text("issuer", require_safe_url);
  return oidc;
}

}  // namespace

std::string name_of(Role role) { return role_names.at(static_cast<std::size_t>(role)); }

Config read_config(const Path& file) {
  const toml::table parsed = parse_toml(file);
  Settings top(file, parsed);
  Config config;
  if (const auto server = top.table("server")) read_server(*server, config);
  if (const auto tls = top.table("tls")) config.tls = read_tls(*tls);
  if (const auto oidc = top.table("oidc")) config.oidc = read_oidc(*oidc);
  if (const auto maker = top.table("maker")) config.maker = read_maker(*maker);
  std::optional<Settings> tenants = top.table("tenants");
  top.refuse_others();
  if (!tenants) return config;

  Credentials credentials;
  for (const std::string& name : tenants->keys()) {
    if (!is_plain_name(name))
      tenants->refuse(name,
                      "a tenant's name has up to 64 ASCII letters, digits, dots, hyphens and underscores");
    if (const auto settings = tenants->table(name))
      config.tenants.push_back(read_tenant(name, *settings, config, credentials));
  }
  return config;
}

std::vector<std::string> needing_a_restart(const Config& running, const Config& wanted) {
  std::vector<std::string> names;
  const auto compare = [&](const char* name, const auto& setting_of) {
    if (setting_of(running) != setting_of(wanted)) names.emplace_back(name);
  };
  compare("server.listen", [](const Config& of) { return of.fixed.listen; });
  compare("server.metrics", [](const Config& of) { return of.fixed.metrics; });
  compare("server.health", [](const Config& of) { return of.fixed.health; });
  compare("server.database", [](const Config& of) { return of.fixed.database; });
  compare("server.lease", [](const Config& of) { return of.fixed.lease; });
  compare("server.audit_log", [](const Config& of) { return of.fixed.audit_log; });
  compare("server.spare_bytes", [](const Config& of) { return of.fixed.spare_bytes; });
  compare("server.reflection", [](const Config& of) { return of.fixed.reflection; });
  compare("tls.client_ca", [](const Config& of) { return of.tls && of.tls->client_ca; });
  compare("tls.hybrid_only", [](const Config& of) { return of.tls && of.tls->hybrid_only; });
  return names;
}

}  // namespace hashgrove::server
