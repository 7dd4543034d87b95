#include "host/keys/other_forms.hpp"

#include <openssl/err.h>

#include "host/base/openssl.hpp"
#include "host/base/text.hpp"

namespace hashgrove {
namespace {

constexpr const char* certificate_request =
    "it is a certificate request; 'openssl req -in FILE -pubkey -noout' takes its public key out";
constexpr const char* ssh_public_key =
    "it is an OpenSSH public key; 'ssh-keygen -e -m PKCS8 -f FILE' converts it";
constexpr const char* age_key = "it is a key of the program age, which hashgrove cannot use";

struct Telltale {
  std::string_view text;
  const char* meaning;
};

constexpr auto telltales = std::to_array<Telltale>({
    {R"(-----\n)",
     R"x(it is PEM with \n in place of its line breaks; printf '%b' "$(cat FILE)" converts it)x"},
    {R"(-----\r\n)",
     R"x(it is PEM with \r\n in place of its line breaks; printf '%b' "$(cat FILE)" converts it)x"},
    {"CERTIFICATE REQUEST-----", certificate_request},
    {"Proc-Type: 4,ENCRYPTED",
     "it is encrypted in OpenSSL's old form; convert it with 'openssl pkcs8 -topk8'"},
    {"BEGIN OPENSSH PRIVATE KEY",
     "it is an OpenSSH private key; 'ssh-keygen -p -m PKCS8 -f COPY' converts a copy of it"},
    {"BEGIN SSH2 PUBLIC KEY",
     "it is an SSH2 public key; 'ssh-keygen -i -f FILE' and then 'ssh-keygen -e -m "
     "PKCS8 -f FILE' convert it"},
    {"PuTTY-User-Key-File", "it is a PuTTY key; 'puttygen FILE -O private-openssh' converts it"},
    {"ssh-rsa ", ssh_public_key},
    {"ecdsa-sha2-", ssh_public_key},
    {"ssh-ed25519 ", "it is an OpenSSH Ed25519 key, which can only sign"},
    {"BEGIN PGP ", "it is an OpenPGP file, which hashgrove cannot use"},
    {"AGE-SECRET-KEY-", age_key},
    {R"("kty")", "it is a JSON Web Key; 'step crypto key format --pem FILE' converts it"},
    {R"("sealed")", "it is a hashgrove key, which signs as it is, and has nothing to do with sealing or TLS"},
});

}  // namespace

std::string name_other_form(ByteView saved) {
  if (as_text(saved).starts_with("\xfe\xed\xfe\xed"))
    return "it is a Java key store; 'keytool -importkeystore -deststoretype pkcs12' converts it";
  const Owned<X509_REQ, X509_REQ_free> request(d2i_X509_REQ_bio(reading_bio(saved).get(), nullptr));
  ERR_clear_error();
  if (request) return certificate_request;

  const auto plain = plain_text<SecretBytes>(saved);
  const std::string_view text = trimmed(as_text(plain));
  for (const auto& [telltale, meaning] : telltales) {
    if (text.find(telltale) != std::string_view::npos) return meaning;
  }
  if (text.starts_with("age1")) return age_key;
  const std::string_view first_line = text.substr(0, text.find('\n'));
  if (first_line.find("-----BEGIN ") < first_line.find("-----END ") &&
      first_line.find("-----END ") != std::string_view::npos)
    return "it is PEM that has lost its line breaks; put each of its two borders on a line of its own";

  constexpr std::size_t shortest_encoding = 40;
  const auto has_only = [&](std::string_view alphabet) {
    return text.size() >= shortest_encoding && text.find_first_not_of(alphabet) == std::string_view::npos;
  };
  if (has_only("0123456789abcdefABCDEF: \n")) return "it is text in hex; 'xxd -r -p FILE' gives its bytes";
  const std::string digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789=\n";
  if (has_only(digits + "+/")) return "it is text in Base64; 'base64 -di FILE' gives its bytes";
  if (has_only(digits + "-_"))
    return "it is text in Base64url; 'basenc --base64url -di FILE' gives its bytes";
  return "";
}

}  // namespace hashgrove
