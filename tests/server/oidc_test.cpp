// Tokens from an OIDC provider, and roles. The tokens are signed by the openssl command, and not by the
// library that verifies them.
#include <absl/strings/escaping.h>
#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/pem.h>
#include <poll.h>
#include <sys/socket.h>

#include <mutex>

#include "host/base/openssl.hpp"
#include "host/base/text.hpp"
#include "tests/server/service.hpp"

namespace hashgrove::testing {
namespace {

using Json = nlohmann::json;
using ::testing::ElementsAre;
using ::testing::Not;

/// Serves a discovery document and a key set over HTTP.
class Provider {
 public:
  [[nodiscard]] std::string issuer() const {
    return "http://127.0.0.1:" + std::to_string(listener_.port) + "/realm";
  }

  /// Without a set it answers with an error.
  void publish(std::optional<Json> keys) {
    const std::scoped_lock lock(mutex_);
    keys_ = std::move(keys);
  }

 private:
  void serve(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      pollfd waiting{listener_.socket.get(), POLLIN, 0};
      poll(&waiting, 1, 20);
      const Descriptor client(accept4(listener_.socket.get(), nullptr, nullptr, SOCK_CLOEXEC));
      std::string request(4096, ' ');
      if (client.get() < 0 || recv(client.get(), request.data(), request.size(), 0) <= 0) continue;
      const std::scoped_lock lock(mutex_);
      const Json body = request.starts_with("GET /realm/.well-known/openid-configuration ")
                            ? Json{{"issuer", issuer()}, {"jwks_uri", issuer() + "/keys"}}
                            : Json{{"keys", keys_.value_or(Json())}};
      const std::string answer =
          (keys_ ? "HTTP/1.0 200 OK\r\n\r\n" : "HTTP/1.0 503 Away\r\n\r\n") + body.dump();
      send(client.get(), answer.data(), answer.size(), MSG_NOSIGNAL);
    }
  }

  Listener listener_;
  std::mutex mutex_;
  std::optional<Json> keys_;
  std::jthread thread_{std::bind_front(&Provider::serve, this)};
};

class Oidc : public Service {
 protected:
  Oidc() {
    shell(
        "openssl genpkey -algorithm RSA -out rsa; openssl genpkey -algorithm EC -pkeyopt group:P-256 -out ec;"
        "openssl genpkey -algorithm EC -pkeyopt group:P-256 -out stranger");
    provider.publish(Json::array({jwk("rsa"), jwk("ec")}));
    configure_oidc("");
  }

  void configure_oidc(const std::string& more) const {
    configure("[oidc]\nissuer = '" + provider.issuer() + "'\naudience = 'hashgrove'\n" + more,
              "oidc_claims = ['groups=factory']\n"
              "[tenants.alice.callers.line]\noidc_claims = ['sub=line']\nroles = ['create']\n"
              "[tenants.alice.callers.vault]\noidc_claims = ['realm.roles=vault']\nroles = ['fetch']\n"
              "[tenants.alice.callers.janitor]\noidc_claims = ['sub=janitor']\nroles = ['delete']\n"
              "[tenants.platform]\noidc_claims = ['groups=platform']\nroles = ['operator']");
  }

  static std::string base64(std::string_view bytes) { return absl::WebSafeBase64Escape(bytes); }

  static std::string bytes_of(const BIGNUM* number, int size) {
    Bytes bytes(static_cast<std::size_t>(size));
    BN_bn2binpad(number, bytes.data(), size);
    return std::string(as_text(bytes));
  }

  [[nodiscard]] Json jwk(const std::string& name) const {
    const std::string pem = read_text(scratch / name);
    const EvpKey key(PEM_read_bio_PrivateKey(reading_bio(as_bytes(pem)).get(), nullptr, nullptr, nullptr));
    const auto part = [&](const char* parameter, int size) {
      BIGNUM* number = nullptr;
      EVP_PKEY_get_bn_param(key.get(), parameter, &number);
      return base64(bytes_of(Owned<BIGNUM, BN_free>(number).get(), size));
    };
    if (name == "rsa")
      return {{"kid", name}, {"kty", "RSA"}, {"n", part(OSSL_PKEY_PARAM_RSA_N, 256)}, {"e", "AQAB"}};
    return {{"kid", name},
            {"kty", "EC"},
            {"crv", "P-256"},
            {"x", part(OSSL_PKEY_PARAM_EC_PUB_X, 32)},
            {"y", part(OSSL_PKEY_PARAM_EC_PUB_Y, 32)}};
  }

  /// `changes` are a merge patch of a good token's claims, and `header` one of its header.
  [[nodiscard]] std::string token(const Json& changes = Json::object(), const std::string& key = "rsa",
                                  const Json& header = Json::object()) const {
    Json claims = {{"iss", provider.issuer()},
                   {"aud", {"other", "hashgrove"}},
                   {"sub", "ada"},
                   {"groups", {"staff", "factory"}},
                   {"exp", std::time(nullptr) + 3600}};
    claims.merge_patch(changes);
    Json head = {{"alg", key == "rsa" ? "RS256" : "ES256"}, {"kid", key}};
    head.merge_patch(header);
    const std::string signed_part = base64(head.dump()) + "." + base64(claims.dump());
    write_text(scratch / "signed", signed_part);
    shell(
        head["alg"] == "HS256"
            ? R"sh(openssl dgst -sha256 -binary -hmac "$(openssl pkey -in rsa -pubout)"$'\n' -out signature signed)sh"
            : "openssl dgst -sha256 -sign " + key + " -out signature signed");
    std::string signature = read_text(scratch / "signature");
    if (key != "rsa") {
      const std::uint8_t* der = as_bytes(signature).data();
      const Owned<ECDSA_SIG, ECDSA_SIG_free> pair(d2i_ECDSA_SIG(nullptr, &der, std::ssize(signature)));
      signature = bytes_of(ECDSA_SIG_get0_r(pair.get()), 32) + bytes_of(ECDSA_SIG_get0_s(pair.get()), 32);
    }
    return signed_part + "." + base64(signature);
  }

  [[nodiscard]] Caller with(const std::string& bearer) const { return {connect(), "Bearer " + bearer}; }
  [[nodiscard]] Caller subject(const std::string& name) const {
    return with(token({{"sub", name}, {"groups", nullptr}}));
  }

  static auto is_unknown(const std::string& cause) {
    return is_refusal(grpc::UNAUTHENTICATED, "UNAUTHENTICATED", cause);
  }

  Provider provider;
};

TEST_F(Oidc, AnExpiredUnsignedOrForeignTokenIsRefused) {
  start_server();
  const std::string good = token();
  const v1::Job job = with(good).create(order(1));
  EXPECT_EQ(with(token({{"aud", "hashgrove"}}, "ec")).get(job).tenant(), "alice");
  EXPECT_EQ(with(token(Json::object(), "ec", {{"kid", nullptr}})).get(job).tenant(), "alice");
  EXPECT_EQ(as("alice").get(job).tenant(), "alice");

  const Json same = Json::object();
  const std::string none = token(same, "rsa", {{"alg", "none"}});
  const std::string of_platform = token({{"groups", "platform"}});
  const std::vector<std::pair<std::string, std::string>> bad = {
      {token({{"exp", std::time(nullptr) - 2}}), "has expired"},
      {token({{"nbf", std::time(nullptr) + 600}}), "not yet valid"},
      {token({{"exp", nullptr}}), "no time of expiry"},
      {token({{"exp", 1e15}}), "not in seconds"},
      {token({{"nbf", "now"}}), "wrong type"},
      {none.substr(0, none.rfind('.') + 1), "is not signed"},
      {none, "valid signature"},
      {token(same, "rsa", {{"alg", "HS256"}}), "valid signature"},
      {token(same, "stranger", {{"kid", "ec"}}), "valid signature"},
      {token(same, "stranger", {{"kid", nullptr}, {"jwk", jwk("stranger")}}), "valid signature"},
      {of_platform.substr(0, of_platform.rfind('.')) + good.substr(good.rfind('.')), "valid signature"},
      {token(same, "stranger"), "a key that its issuer does not have"},
      {token(same, "rsa", {{"crit", {"b64"}}}), "critical extension"},
      {token({{"iss", provider.issuer() + "2"}}), "another issuer"},
      {token({{"aud", "other"}}), "audience"},
      {token({{"aud", nullptr}}), "audience"},
      {token({{"groups", {"factory2"}}}), "no claim that belongs to a tenant"},
      {token({{"groups", {"factory", "platform"}}}), "more than one tenant"},
      {"a.b.c", "well-formed"}};
  for (const auto& [bearer, cause] : bad) EXPECT_THAT(with(bearer).greet(), is_unknown(cause)) << bearer;
  const std::string written = read_text(scratch / "state/audit.log") + server->err_so_far();
  EXPECT_THAT(written, HasSubstr(R"("credential":"oidc ada")"));
  EXPECT_THAT(written, Not(HasSubstr(good.substr(good.rfind('.')))));
}

TEST_F(Oidc, TheKeySetRotatesAndOutlastsItsProvidersAbsence) {
  provider.publish(std::nullopt);
  start_server();
  EXPECT_THAT(with(token()).greet(), is_refusal(grpc::UNAVAILABLE, "ISSUER_UNREACHABLE"));
  await_log("issuer_keys_not_fetched");
  EXPECT_THAT(as("alice").greet(), is_ok());
  provider.publish(Json::array({jwk("rsa")}));
  const Caller old = with(token());
  ASSERT_TRUE(eventually([&] { return old.greet().code == grpc::OK; }));
  provider.publish(Json::array({jwk("rsa"), {{"kty", "EC"}, {"crv", "P-256"}, {"x", "?"}}, jwk("ec")}));
  const Caller fresh = with(token(Json::object(), "ec"));
  EXPECT_TRUE(eventually([&] { return fresh.greet().code == grpc::OK; }))
      << "an unknown key has the set fetched";

  configure_oidc("refresh = 1");
  await_log("config_reloaded");
  ASSERT_TRUE(eventually([&] { return old.greet().code == grpc::OK; }));
  Fetch stream = old.start_fetch(old.create(order(100, tall_set)));
  ASSERT_TRUE(stream.read());
  provider.publish(Json::array({jwk("ec")}));
  EXPECT_THAT(stream.read_to_end(), is_unknown("a key that its issuer does not have"));
  provider.publish(std::nullopt);
  ASSERT_TRUE(eventually([&] { return metric("issuer_ok") == 0; }));
  EXPECT_THAT(fresh.greet(), is_ok());
}

TEST_F(Oidc, SubmitGoesOnWithTheNextTokenWhenOneExpires) {
  start_server();
  write_text(scratch / "token", token({{"exp", std::time(nullptr) + 6}, {"sub", "first"}}));
  const auto client =
      start(with_access({"submit", tall_set, "--count", "50", "--to", "identity.pub", "--out", "keys"}));
  const auto has_fetched = [&](const std::string& credential) {
    return std::ranges::any_of(
        lines_of(read_text(scratch / "state/audit.log")), [&](const std::string& line) {
          return line.find("FetchKeys") != std::string::npos && line.find(credential) != std::string::npos;
        });
  };
  write_text(scratch / "next", token({{"sub", "second"}}));
  ASSERT_TRUE(eventually([&] { return has_fetched("oidc first") || client->has_ended(); }));
  rename(scratch / "next", scratch / "token");
  EXPECT_TRUE(eventually([&] { return has_fetched("oidc second") || client->has_ended(); }));
  EXPECT_FALSE(client->has_ended()) << client->err_so_far();
}

TEST_F(Oidc, EachRoleAllowsItsOwnCallsAndAnOperatorSeesAllJobsButNoKeys) {
  start_server();
  const Caller line = subject("line");
  const Caller vault = with(token({{"groups", nullptr}, {"realm", {{"roles", {"vault"}}}}}));
  const Caller overseer = with(token({{"groups", "platform"}}));
  const v1::Job job = line.finish(line.create(order(2)));
  const v1::Job of_bob = as("bob").create(order(1));
  const auto allowed_to = [&](const Caller& caller) {
    Words methods;
    for (const std::string method : {"CreateJob", "GenerateKeys", "GetJob", "WatchJob", "GetOrder",
                                     "GetStatement", "FetchKeys", "CancelJob", "DeleteJob"}) {
      const Answer answer = method == "CreateJob" || method == "GenerateKeys"
                                ? caller.call(method, small_order(1))
                                : caller.call(method, about<v1::GetJobRequest>(job));
      EXPECT_THAT(answer, ::testing::AnyOf(is_ok(), is_refusal(grpc::PERMISSION_DENIED, "ROLE_NEEDED")))
          << method;
      if (answer.code == grpc::OK) methods.push_back(method);
    }
    return methods;
  };
  EXPECT_THAT(allowed_to(overseer), ElementsAre("GetJob", "WatchJob"));
  EXPECT_THAT(allowed_to(vault), ElementsAre("GetJob", "WatchJob", "GetOrder", "GetStatement", "FetchKeys"));
  EXPECT_EQ(std::pair(overseer.list().size(), vault.list().size()), std::pair(2UL, 1UL));
  EXPECT_EQ(overseer.get(of_bob).tenant(), "bob");
  EXPECT_THAT(allowed_to(line), ElementsAre("CreateJob", "GetJob", "WatchJob", "CancelJob"));

  const Caller both = with(token({{"groups", "platform"}}));
  configure("[oidc]\nissuer = '" + provider.issuer() + "'\naudience = 'hashgrove'",
            "[tenants.alice.callers.janitor]\noidc_claims = 'sub=janitor'\nroles = 'delete'\n"
            "[tenants.platform]\noidc_claims = 'groups=platform'\nroles = ['operator', 'fetch', 'delete']");
  await_log("config_reloaded");
  for (const char* method : {"FetchKeys", "GetOrder", "GetStatement", "CancelJob", "DeleteJob"})
    EXPECT_THAT(both.call(method, about<v1::GetJobRequest>(job)),
                is_refusal(grpc::NOT_FOUND, "JOB_NOT_FOUND"));
  EXPECT_THAT(allowed_to(subject("janitor")), ElementsAre("GetJob", "WatchJob", "CancelJob", "DeleteJob"));
}

TEST_F(Oidc, CheckConfigReadsTheKeyFileHoweverItWasSavedAndWritesNothing) {
  const Words check = {"serve", "--data", "new", "--config", "state/config.toml", "--check-config"};
  configure_oidc("keys_file = 'keys.json'");
  expect(check, 2, "keys.json");
  for (const std::string& saved : as_people_save(Json{{"keys", {jwk("ec")}}}.dump(1) + "\n")) {
    write_text(scratch / "state/keys.json", saved);
    expect(check, 0, "The configuration is sound");
  }
  write_text(scratch / "state/keys.json", R"({"keys": [{"kty": "oct", "k": "c2VjcmV0"}]})");
  expect(check, 2, "has no key for signatures");
  configure_oidc("keys_url = 'http://keys.example/keys'");
  expect(check, 2, "oidc.keys_url: it must be a URL that starts with https://");
  for (const auto& [setting, cause] :
       {std::pair("audit_log = 'nowhere/audit.log'", "nowhere"),
        {"database = 'postgresql://localhost/db?sslmode=requir'", "sslmode"},
        {"database = 'postgresql://localhost/db?sslrootcert=nothing'", "nothing"}}) {
    configure(setting);
    expect(check, 2, cause);
  }
  configure("", "oidc_claims = ['groups=factory']");
  expect(check, 2, "it needs the table [oidc]");
  configure("", "[tenants.alice.callers.line]\ncertificate_names = ['line']");
  expect(check, 2, "tenants.alice.callers.line.roles: it is missing");
  EXPECT_FALSE(exists(scratch / "new"));
}

}  // namespace
}  // namespace hashgrove::testing
