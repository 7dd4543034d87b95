#include "server/config/setup.hpp"

#include <openssl/x509v3.h>
#include <unistd.h>

#include <climits>
#include <format>
#include <set>

#include "host/base/machine.hpp"
#include "host/base/text.hpp"
#include "server/config/tls_files.hpp"
#include "server/config/token.hpp"

namespace hashgrove::server {
namespace {

constexpr const char* config_template =
    R"(# Changes to tenants, certificates and times take effect within two seconds.
# A relative path starts at this file's folder. The values in comments are the defaults, or examples.

[server]
listen = "{}"
{}metrics = "{}"
# retention = "7d"

[tls]
certificate = "tls/server.pem"
private_key = "tls/server.key"
client_ca = "tls/ca.pem"

# 'hashgrove token FILE' makes another token, and prints its hash.
[tenants.default]
token_sha256 = ["{}"]
certificate_names = ["default"]
# max_pending_work = 2e13
# max_stored_bytes = "10 GiB"
# allowed_params = ["XMSS-SHA2_10_256"]
)";

struct Issued {
  EvpKey key;
  Certificate certificate;
};

/// Self-signed if there is no issuer. P-256, because every gRPC client can verify it.
Issued issue(const std::string& name, const std::map<int, std::string>& extensions, const Issued* issuer) {
  constexpr const char* doing = "making a certificate";
  constexpr std::chrono::days validity(3650);
  const Name subject = common_name(name);
  // From yesterday, for clients whose clocks are behind.
  Issued made{
      EvpKey(check_openssl(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), doing)),
      begin_certificate(subject.get(),
                        issuer != nullptr ? X509_get_subject_name(issuer->certificate.get()) : subject.get(),
                        seconds_now() - std::chrono::days(1), seconds_now() + validity)};
  const Issued& signer = issuer != nullptr ? *issuer : made;
  X509* certificate = made.certificate.get();
  check_openssl(X509_set_pubkey(certificate, made.key.get()) == 1, doing);
  const auto extend = std::bind_front(add_extension, certificate, signer.certificate.get());
  extend(NID_basic_constraints, issuer != nullptr ? "critical,CA:FALSE" : "critical,CA:TRUE,pathlen:0");
  extend(NID_key_usage, issuer != nullptr ? "critical,digitalSignature" : "critical,keyCertSign");
  extend(NID_subject_key_identifier, "hash");
  if (issuer != nullptr) extend(NID_authority_key_identifier, "keyid");
  for (const auto& [kind, value] : extensions) extend(kind, value);
  check_openssl(X509_sign(certificate, signer.key.get(), EVP_sha256()) > 0, doing);
  return made;
}

/// Loopback, this machine's name, and the address to listen on.
std::string server_names(const Address& listen) {
  std::set<std::string> names = {"DNS:localhost", "IP:127.0.0.1", "IP:::1"};
  const auto add = [&](const Address& address) {
    if (address.host != "0.0.0.0" && address.host != "::")
      names.insert((address.is_numeric() ? "IP:" : "DNS:") + address.host);
  };
  add(listen);
  try {
    add(Address::parse(host_name() + ":0"));
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): no client could ask for such a name
  }
  return joined({names.begin(), names.end()}, ",");
}

void write_new(const Folder& folder, const std::string& name, const std::string& text, mode_t mode) {
  if (!folder.publish(name, as_bytes(text), mode))
    throw InputError(shown(folder.path() / name) + " appeared while the server was being set up");
}

void write_credentials(const Path& path, const std::string& name, const Issued& own,
                       const Issued& authority) {
  const Folder folder = Folder::create(path, 0700);
  write_new(folder, name + ".key", private_pem_of(own.key.get()), private_file_mode);
  write_new(folder, name + ".pem", pem_of(own.certificate.get()), public_file_mode);
  write_new(folder, "ca.pem", pem_of(authority.certificate.get()), public_file_mode);
}

}  // namespace

bool set_up(const Path& config_file, const Address& listen, const std::optional<Address>& metrics) {
  const Folder folder = Folder::create_for(config_file, 0700);
  if (folder.has(config_file.filename())) return false;
  if (!folder.try_lock()) throw InputError("another process is setting up " + shown(config_file));
  // With this mark beside them, the two folders are a killed run's, and nobody has used them.
  const std::string unfinished = ".setting-up";
  for (const char* name : {"tls", "client"}) {
    if (folder.has(unfinished)) remove_all(folder.path() / name);
    if (!folder.has(name)) continue;
    throw InputError(
        "cannot set up " + shown(config_file) + ": " + shown(folder.path() / name) +
        " is in the way, and nothing is overwritten. Move it away, or restore the configuration");
  }

  std::ignore = folder.publish(unfinished, {}, private_file_mode);

  // A name of its own, so that two such authorities can share a trust store.
  const Issued authority = issue("hashgrove local authority " + to_hex(public_random(4)), {}, nullptr);
  const Issued server =
      issue("hashgrove server",
            {{NID_ext_key_usage, "serverAuth"}, {NID_subject_alt_name, server_names(listen)}}, &authority);
  const Issued client = issue("default", {{NID_ext_key_usage, "clientAuth"}}, &authority);
  write_credentials(folder.path() / "tls", "server", server, authority);
  write_credentials(folder.path() / "client", "client", client, authority);
  const std::string token_hash = save_new_token(folder.path() / "client" / "token");
  const std::string config = std::format(config_template, listen.text(), metrics ? "" : "# ",
                                         metrics ? metrics->text() : "127.0.0.1:9464", token_hash);
  StagedFile staged(folder, config_file.filename(), as_bytes(config), private_file_mode);
  staged.sync();
  // The mark goes first, since it must never lie beside credentials that are in use.
  std::filesystem::remove(folder.path() / unfinished);
  if (!staged.link()) throw InputError(shown(config_file) + " appeared while the server was being set up");
  folder.sync();
  return true;
}

}  // namespace hashgrove::server
