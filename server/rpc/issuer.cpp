#include "server/rpc/issuer.hpp"

#include <jwt-cpp/traits/nlohmann-json/defaults.h>

#include <format>

#include "hashgrove/limits.hpp"
#include "host/base/text.hpp"
#include "server/config/download.hpp"
#include "server/jobs/refusal.hpp"

namespace hashgrove::server {
namespace {

using namespace std::chrono_literals;
using Json = nlohmann::json;
using Verifier = decltype(jwt::verify());

/// For a provider whose clock is ahead. An expiry gets none.
constexpr std::size_t leeway_seconds = 60;

[[noreturn]] void refuse_token(const std::string& cause) {
  throw Refusal(Code::unauthenticated, "the token " + cause);
}

std::string text_in(const Json& object, const char* name) {
  return object.is_object() && object.contains(name) && object[name].is_string()
             ? object[name].get<std::string>()
             : "";
}

/// The key decides which algorithms are taken, and never the token alone. Nothing if it is not for
/// signatures, or is of a kind that is not taken.
std::optional<Verifier> verifier_for(const Json& key) {
  constexpr std::size_t digits_of_2048_bits = 342;
  if (!text_in(key, "use").empty() && text_in(key, "use") != "sig") return std::nullopt;
  std::optional<Verifier> verifier;
  const auto allow = [&](const auto& algorithm) {
    if (!text_in(key, "alg").empty() && text_in(key, "alg") != algorithm.name()) return;
    if (!verifier) verifier = jwt::verify();
    verifier->allow_algorithm(algorithm);
  };
  namespace with = jwt::algorithm;
  if (text_in(key, "kty") == "RSA" && text_in(key, "n").size() >= digits_of_2048_bits) {
    const std::string pem =
        jwt::helper::create_public_key_from_rsa_components(text_in(key, "n"), text_in(key, "e"));
    std::apply([&](const auto&... algorithms) { (allow(algorithms), ...); },
               std::tuple(with::rs256(pem), with::rs384(pem), with::rs512(pem), with::ps256(pem),
                          with::ps384(pem), with::ps512(pem)));
  } else if (const std::string curve = text_in(key, "crv");
             text_in(key, "kty") == "EC" && curve.starts_with("P-")) {
    const std::string pem =
        jwt::helper::create_public_key_from_ec_components(curve, text_in(key, "x"), text_in(key, "y"));
    if (curve == "P-256") allow(with::es256(pem));
    if (curve == "P-384") allow(with::es384(pem));
    if (curve == "P-521") allow(with::es512(pem));
  }
  return verifier;
}

std::string key_set_text(const OidcSettings& settings) {
  if (settings.keys_file)
    return std::string(as_text(plain_text<Bytes>(read_file(*settings.keys_file, limits::key_file_bytes))));
  if (!settings.keys_url.empty()) return download(settings.keys_url, settings.ca);
  const std::string url =
      settings.issuer + (settings.issuer.ends_with('/') ? "" : "/") + ".well-known/openid-configuration";
  const Json discovery = Json::parse(download(url, settings.ca), nullptr, /*allow_exceptions=*/false);
  if (text_in(discovery, "issuer") != settings.issuer)
    throw InputError(in_quotes(url) + " states the issuer " + in_quotes(text_in(discovery, "issuer")) +
                     ", which must be just as in oidc.issuer");
  try {
    require_safe_url(text_in(discovery, "jwks_uri"));
  } catch (const InputError& error) {
    throw InputError("cannot use the jwks_uri of " + in_quotes(url) + ": " + error.what());
  }
  return download(text_in(discovery, "jwks_uri"), settings.ca);
}

/// A token that names no key is tried with all.
void require_signature_and_claims(const jwt::decoded_jwt<jwt::traits::nlohmann_json>& token,
                                  const std::string& key_id,
                                  const std::multimap<std::string, Verifier>& keys) {
  std::error_code failure = jwt::error::signature_verification_error::invalid_signature;
  for (const auto& [id, verifier] : keys) {
    if (!failure || (!key_id.empty() && id != key_id)) continue;
    std::error_code outcome;
    try {
      verifier.verify(token, outcome);
    } catch (const std::exception&) {
      refuse_token("has a claim of the wrong type, or lacks its algorithm");
    }
    // Claims are looked at only once the signature holds.
    const bool is_about_a_claim = outcome.category() == jwt::error::token_verification_error_category() &&
                                  outcome != jwt::error::token_verification_error::wrong_algorithm;
    if (!outcome || is_about_a_claim) failure = outcome;
  }
  if (failure == jwt::error::token_verification_error::token_expired)
    refuse_token("has expired, or is not yet valid");
  if (failure.category() == jwt::error::token_verification_error_category() && failure)
    refuse_token("is not for this server's audience");
  if (failure) refuse_token("does not have a valid signature of its issuer");
}

void add_claims(const Json& object, const std::string& prefix, VerifiedToken& token) {
  for (const auto& [name, value] : object.items()) {
    if (value.is_object()) add_claims(value, prefix + name + ".", token);
    // A value that is no list or object iterates over itself.
    for (const Json& item : value.is_object() ? Json::array() : value) {
      if (item.is_string()) token.claims.emplace(prefix + name, item.get<std::string>());
    }
  }
}

}  // namespace

struct Issuer::KeySet {
  OidcSettings settings;
  Clock::time_point fetched;
  std::multimap<std::string, Verifier> by_id{};
};

bool Issuer::looks_like_a_jwt(std::string_view token) { return std::ranges::count(token, '.') == 2; }

std::shared_ptr<const Issuer::KeySet> Issuer::keys_for(const OidcSettings& settings) const {
  const std::scoped_lock lock(mutex_);
  const bool serves =
      keys_ && keys_->settings == settings && Clock::now() - keys_->fetched < settings.refresh + 24h;
  return serves ? keys_ : nullptr;
}

void Issuer::fetch(const OidcSettings& settings) {
  last_attempt_ = Clock::now();
  try {
    const Json set = Json::parse(key_set_text(settings), nullptr, /*allow_exceptions=*/false);
    const std::string source = settings.keys_file ? shown(*settings.keys_file) : "the provider's key set";
    if (!set.is_object() || !set.contains("keys") || !set["keys"].is_array())
      throw InputError(source + R"( is not a JSON Web Key Set, which is an object with a list "keys")");
    const auto keys = std::make_shared<KeySet>(settings, Clock::now());
    for (const Json& key : set["keys"]) {
      try {
        if (std::optional<Verifier> verifier = verifier_for(key)) {
          verifier->with_audience(settings.audience).leeway(leeway_seconds);
          keys->by_id.emplace(text_in(key, "kid"), std::move(*verifier));
        }
      } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): a bad key is passed over
      }
    }
    // Even an empty set takes the place of the last, since the provider has withdrawn those keys.
    const std::scoped_lock lock(mutex_);
    keys_ = keys;
    if (keys->by_id.empty())
      throw InputError(source + " has no key for signatures that is RSA of 2,048 bits or more, or EC");
    last_fetch_worked_ = true;
  } catch (...) {
    last_fetch_worked_ = false;
    throw;
  }
}

void Issuer::refresh(const OidcSettings& settings) {
  const std::scoped_lock lock(fetching_);
  const std::shared_ptr<const KeySet> keys = keys_for(settings);
  const bool is_due = !last_fetch_worked_ ? Clock::now() - last_attempt_ >=
                                                std::min<std::chrono::seconds>(settings.refresh, 10s)
                                          : !keys || Clock::now() - keys->fetched >= settings.refresh;
  if (is_due) fetch(settings);
}

VerifiedToken Issuer::verify(const std::string& token, const OidcSettings& settings) {
  std::optional<jwt::decoded_jwt<jwt::traits::nlohmann_json>> decoded;
  Json header;
  Json payload;
  try {
    decoded = jwt::decode(token);
    header = Json::parse(decoded->get_header());
    payload = Json::parse(decoded->get_payload());
  } catch (const std::exception&) {
    refuse_token("is neither one that this server knows, nor a well-formed JWT");
  }
  if (decoded->get_signature().empty()) refuse_token("is not signed");
  if (text_in(payload, "iss") != settings.issuer) refuse_token("is from another issuer than this server's");
  if (!payload.contains("exp") || !payload["exp"].is_number()) refuse_token("has no time of expiry");
  if (header.contains("crit")) refuse_token("has a critical extension");
  // The library's clock ends in 2262.
  const double expiry = payload["exp"].get<double>();
  if (expiry < 0 || expiry > 9e9) refuse_token("has a time of expiry that is not in seconds since 1970");

  const std::string key_id = text_in(header, "kid");
  std::shared_ptr<const KeySet> keys = keys_for(settings);
  const auto has_key = [&] { return keys && (key_id.empty() || keys->by_id.contains(key_id)); };
  if (!has_key()) {
    const std::unique_lock lock(fetching_, 1s);
    try {
      if (lock && Clock::now() - last_attempt_ >= 1s) fetch(settings);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): refresh() reports it to the operator
    }
    keys = keys_for(settings);
    if (!has_key() && (!keys || !lock || !last_fetch_worked_))
      throw Refusal(Code::issuer_unreachable,
                    "the server cannot get the keys of the token's issuer; its log has the cause");
    if (!has_key()) refuse_token("is signed with a key that its issuer does not have");
  }

  require_signature_and_claims(*decoded, key_id, keys->by_id);

  VerifiedToken verified{
      text_in(payload, "sub"), {}, std::chrono::floor<std::chrono::seconds>(decoded->get_expires_at())};
  if (std::chrono::system_clock::now() >= verified.expiry) refuse_token("has expired");
  add_claims(payload, "", verified);
  return verified;
}

}  // namespace hashgrove::server
