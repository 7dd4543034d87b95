#include "server/postgres/url.hpp"

#include <arpa/inet.h>
#include <libpq-fe.h>

#include <algorithm>
#include <memory>
#include <set>

#include "hashgrove/errors.hpp"
#include "host/base/text.hpp"

namespace hashgrove::server {
namespace {

using Options = std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)>;

[[noreturn]] void refuse_url(const std::string& cause) {
  throw InputError("cannot use the database's URL: " + cause);
}

bool is_this_machine(const std::string& host) {
  in_addr number{};
  return host.empty() || host.starts_with('/') || host == "localhost" || host == "::1" ||
         (inet_pton(AF_INET, host.c_str(), &number) == 1 && ntohl(number.s_addr) >> 24 == 127);
}

/// What libpq would take from the environment, or from a service file that it names.
std::string from_environment(const std::string& keyword) {
  const Options defaults(PQconndefaults(), PQconninfoFree);
  for (const PQconninfoOption* option = defaults.get(); option != nullptr && option->keyword != nullptr;
       ++option) {
    if (option->keyword == keyword && option->val != nullptr &&
        (option->compiled == nullptr || std::string_view(option->val) != option->compiled))
      return option->val;
  }
  return "";
}

}  // namespace

DatabaseUrl::DatabaseUrl(const std::string& url) {
  if (!url.starts_with("postgresql://") && !url.starts_with("postgres://"))
    refuse_url("it must start with postgresql://");
  // libpq would take a part of such a password for a host or a name, which its errors quote.
  const std::string_view rest = std::string_view(url).substr(url.find("//") + 2);
  if (const std::size_t at = rest.rfind('@'); at != std::string::npos && rest.find_first_of("@/?") < at)
    refuse_url("in a user's name, a password or a setting, write @ as %40, / as %2F and ? as %3F");
  // Its own message would quote the URL.
  const Options options(PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  if (!options)
    refuse_url(
        "libpq cannot read it. Look for a misspelt setting, a space, or a % that is not written as %25");
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) settings_[option->keyword] = option->val;
  }

  const auto value_of = [&](const std::string& keyword) {
    return settings_.contains(keyword) ? settings_.at(keyword) : from_environment(keyword);
  };
  if (value_of("port").find_first_not_of("0123456789,") != std::string::npos)
    refuse_url("its port is not a number, or it lacks the @ after a password");
  if ((value_of("host") + value_of("dbname") + value_of("user")).find_first_of("=&") != std::string::npos)
    refuse_url("its settings must follow a ?, with & between them");
  const std::set<std::string> modes = {"",        "disable",   "allow",      "prefer",
                                       "require", "verify-ca", "verify-full"};
  if (!modes.contains(value_of("sslmode")))
    refuse_url("its sslmode is not one of PostgreSQL's, such as verify-full");
  const std::string hosts = value_of("hostaddr").empty() ? value_of("host") : value_of("hostaddr");
  std::vector<std::string> places = split(hosts.empty() ? "localhost" : hosts, ',');
  const std::vector<std::string> ports = split(value_of("port"), ',');
  for (std::size_t i = 0; i < std::min(places.size(), ports.size()); ++i) {
    if (!ports[i].empty()) places[i] += ":" + ports[i];
  }
  name_ = printable(joined(places, ",") + "/" + value_of("dbname"));

  const auto by_default = [&](const std::string& keyword, const std::string& value) {
    if (value_of(keyword).empty()) settings_[keyword] = value;
  };
  // Whoever sits between a server and its database could swap a job's recipients.
  const bool is_local =
      !settings_.contains("service") && std::ranges::all_of(split(hosts, ','), is_this_machine);
  if (!settings_.contains("sslmode") && secure_getenv("PGSSLMODE") == nullptr && !is_local)
    settings_["sslmode"] = "verify-full";
  by_default("target_session_attrs", "read-write");
  by_default("application_name", "hashgrove");
  by_default("connect_timeout", "4");
  by_default("keepalives_idle", "10");
  by_default("keepalives_interval", "5");
  by_default("keepalives_count", "3");
  settings_["client_encoding"] = "UTF8";
}

}  // namespace hashgrove::server
