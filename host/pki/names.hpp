// The names in a request or a certificate, from what a user has typed. "{id}" stands for a key's id, which is
// put in only after the text has been taken apart, so that it stays one value. Refusals are InputErrors.
#pragma once

#include <openssl/x509v3.h>

#include "host/keys/certificate.hpp"

namespace hashgrove {

using GeneralNames = Owned<GENERAL_NAMES, GENERAL_NAMES_free>;

class SubjectPattern {
 public:
  /// As OpenSSL's commands take it: /TYPE=VALUE/TYPE=VALUE, where a backslash keeps the next character as it
  /// is.
  explicit SubjectPattern(const std::string& text);

  [[nodiscard]] bool has_id() const;
  [[nodiscard]] Name for_id(const std::string& id) const;

 private:
  struct Attribute {
    std::string type;                 // an object identifier
    bool joins_the_last;              // as one name of several values
    std::vector<std::string> pieces;  // with the id between them
  };

  /// Takes the next character or mark into `pieces`, and returns its length.
  std::size_t read_value_at(std::string_view rest, std::vector<std::string>& pieces) const;

  std::string text_;
  std::vector<Attribute> attributes_;
};

/// Whether it has at least one, and each name of those kinds is well formed.
bool are_well_formed(const GENERAL_NAMES* names);

/// Each pattern is DNS:, email:, URI: or IP: with a value. Null if there are none.
GeneralNames alternative_names(const std::vector<std::string>& patterns, const std::string& id);

}  // namespace hashgrove
