// Where a PostgreSQL database is. The URL may hold a password, so no message ever quotes it.
#pragma once

#include <map>
#include <string>

namespace hashgrove::server {

class DatabaseUrl {
 public:
  /// From libpq's form, postgresql://USER:PASSWORD@HOST:PORT,HOST:PORT/NAME?SETTING=VALUE. Anything else is
  /// an InputError.
  explicit DatabaseUrl(const std::string& url);

  /// Its hosts and its name, for messages.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// libpq's settings, with our defaults for those that neither the URL nor the environment gives.
  [[nodiscard]] const std::map<std::string, std::string>& settings() const { return settings_; }

  bool operator==(const DatabaseUrl&) const = default;

 private:
  std::map<std::string, std::string> settings_;
  std::string name_;
};

}  // namespace hashgrove::server
