#include "server/config/download.hpp"

#include <curl/curl.h>

#include <mutex>

#include "host/base/openssl.hpp"
#include "host/base/text.hpp"
#include "server/config/address.hpp"
#include "server/config/tls_files.hpp"

namespace hashgrove::server {
namespace {

/// Empty if the URL has none, or is no URL.
std::string part_of_url(const std::string& url, CURLUPart part) {
  const Owned<CURLU, curl_url_cleanup> parsed(curl_url());
  char* text = nullptr;
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK ||
      curl_url_get(parsed.get(), part, &text, 0) != CURLUE_OK)
    return "";
  return Owned<char, curl_free>(text).get();
}

bool leads_to_loopback(const std::string& url) {
  const std::string host = part_of_url(url, CURLUPART_HOST);
  return host == "[::1]" || Address{host}.is_loopback();
}

/// libcurl's own default lies where it was built.
Path system_authorities() {
  const Path on_debian = "/etc/ssl/certs/ca-certificates.crt";
  std::error_code unknown;
  return exists(on_debian, unknown) ? on_debian : "/etc/pki/tls/certs/ca-bundle.crt";
}

}  // namespace

void require_safe_url(const std::string& url) {
  const std::string scheme = part_of_url(url, CURLUPART_SCHEME);
  if (scheme != "https" && (scheme != "http" || !leads_to_loopback(url)))
    throw InputError("it must be a URL that starts with https://");
  if (!part_of_url(url, CURLUPART_USER).empty())
    throw InputError("it cannot have a user's name or a password");
}

std::string download(const std::string& url, const std::optional<Path>& ca) {
  static std::once_flag once;
  std::call_once(once, curl_global_init, CURL_GLOBAL_DEFAULT);
  require_safe_url(url);
  std::string body;
  const curl_write_callback append = [](char* bytes, std::size_t /*one*/, std::size_t count,
                                        void* to) -> std::size_t {
    constexpr std::size_t most_bytes = std::size_t{1} << 20;
    return static_cast<std::string*>(to)->append(bytes, count).size() > most_bytes ? 0 : count;
  };
  std::string authorities = ca ? read_certificates(*ca) : "";
  const curl_blob blob{authorities.data(), authorities.size(), CURL_BLOB_NOCOPY};
  std::array<char, CURL_ERROR_SIZE> cause{};
  const Owned<CURL, curl_easy_cleanup> owner(curl_easy_init());
  CURL* curl = owner.get();
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, 5L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &body);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause.data());
  curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  curl_easy_setopt(curl, CURLOPT_CAINFO, system_authorities().c_str());
  if (ca) curl_easy_setopt(curl, CURLOPT_CAINFO_BLOB, &blob);
  if (leads_to_loopback(url)) curl_easy_setopt(curl, CURLOPT_PROXY, "");

  const CURLcode outcome = curl_easy_perform(curl);
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  if (outcome == CURLE_OK && status == 200) return body;
  const std::string opening = "cannot fetch " + in_quotes(url) + ": ";
  if (outcome == CURLE_OK)
    throw MachineError(opening + "the answer has the status " + std::to_string(status));
  throw MachineError(opening +
                     (outcome == CURLE_WRITE_ERROR ? "it has more than 1 MiB" : printable(cause.data())));
}

}  // namespace hashgrove::server
