#include "server/rpc/authentication.hpp"

#include <grpc/grpc_security_constants.h>
#include <openssl/crypto.h>

#include <algorithm>

#include "host/base/text.hpp"
#include "server/jobs/refusal.hpp"

namespace hashgrove::server {
namespace {

[[noreturn]] void refuse(const std::string& cause) { throw Refusal(Code::unauthenticated, cause); }

/// Adds a claim for each grant that `matches`.
void claim(const Config& config, const std::string& credential,
           const std::function<bool(const Grant&)>& matches, std::vector<Caller>& claims,
           std::chrono::sys_seconds valid_until = std::chrono::sys_seconds::max()) {
  for (const Tenant& tenant : config.tenants) {
    for (const Grant& grant : tenant.grants) {
      if (matches(grant)) claims.push_back({&tenant, credential, grant.roles, valid_until});
    }
  }
}

void claim_by_bearer(std::string_view header, const Config& config, Issuer& issuer,
                     std::vector<Caller>& claims) {
  constexpr std::string_view scheme = "BEARER ";
  if (ascii_upper(header.substr(0, scheme.size())) != scheme)
    refuse("the authorization metadata must be 'Bearer TOKEN'");
  const std::string token(trimmed(header.substr(scheme.size())));
  const Digest shown_digest = sha256(as_bytes(token));
  const std::size_t earlier = claims.size();
  // Every digest is compared, each in constant time.
  const auto has_digest = [&](const Grant& grant) {
    return std::ranges::count_if(grant.token_digests, [&](const Digest& digest) {
             return CRYPTO_memcmp(digest.data(), shown_digest.data(), digest.size()) == 0;
           }) > 0;
  };
  claim(config, "token " + to_hex(ByteView(shown_digest).first(4)), has_digest, claims);
  if (claims.size() > earlier) return;
  if (!config.oidc || !Issuer::looks_like_a_jwt(token)) refuse("the token is not one that this server knows");

  const VerifiedToken verified = issuer.verify(token, *config.oidc);
  const auto has_claim = [&](const Grant& grant) {
    return std::ranges::any_of(grant.oidc_claims,
                               [&](const auto& wanted) { return verified.claims.contains(wanted); });
  };
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  claim(config, "oidc " + verified.subject, has_claim, claims,
        std::min(verified.expiry, now + config.oidc->refresh));
  if (claims.size() == earlier)
    refuse("the token of " + in_quotes(verified.subject) + " has no claim that belongs to a tenant");
}

std::vector<std::string> properties_of(const grpc::ServerContext& context,
                                       std::initializer_list<const char*> names) {
  std::vector<std::string> values;
  const std::shared_ptr<const grpc::AuthContext> peer = context.auth_context();
  if (!peer) return values;
  for (const char* name : names) {
    for (const grpc::string_ref& value : peer->FindPropertyValues(name))
      values.emplace_back(value.begin(), value.end());
  }
  return values;
}

std::chrono::sys_seconds require_valid_certificate(const grpc::ServerContext& context,
                                                   const LoadedConfig& config) {
  const std::vector<std::string> own = properties_of(context, {GRPC_X509_PEM_CERT_PROPERTY_NAME});
  if (own.empty() || !config.client_authorities) return std::chrono::sys_seconds::max();
  try {
    return config.client_authorities->verify(
        own[0], joined(properties_of(context, {GRPC_X509_PEM_CERT_CHAIN_PROPERTY_NAME}), "\n"));
  } catch (const InputError& error) {
    refuse(std::string("the connection's client certificate is no longer valid: ") + error.what());
  }
}

}  // namespace

Caller authenticate(const grpc::ServerContext& context, const LoadedConfig& config, Issuer& issuer) {
  std::vector<Caller> claims;
  const auto [first, last] = context.client_metadata().equal_range("authorization");
  for (auto header = first; header != last; ++header)
    claim_by_bearer({header->second.data(), header->second.size()}, config, issuer, claims);
  const std::chrono::sys_seconds valid_until = require_valid_certificate(context, config);
  const std::vector<std::string> names =
      properties_of(context, {GRPC_X509_SAN_PROPERTY_NAME, GRPC_X509_CN_PROPERTY_NAME});
  for (const std::string& name : names)
    claim(
        config, "certificate " + name,
        [&](const Grant& grant) { return grant.certificate_names.contains(name); }, claims);

  if (claims.empty() && !config.identity) {
    const Tenant& local = *std::ranges::find(config.tenants, local_tenant, &Tenant::name);
    return {&local, "none", local.grants.front().roles};
  }
  if (claims.empty()) {
    refuse(names.empty() ? "the call has neither a bearer token nor a client certificate"
                         : "no tenant has the certificate name " + in_quotes(names.front()));
  }
  Caller caller{claims.front().tenant, claims.front().credential, {}, valid_until};
  for (const Caller& one : claims) {
    if (one.tenant != caller.tenant) refuse("the call's credentials belong to more than one tenant");
    caller.roles.insert(one.roles.begin(), one.roles.end());
    caller.valid_until = std::min(caller.valid_until, one.valid_until);
  }
  return caller;
}

}  // namespace hashgrove::server
