// A key file, as the commands that use one key see it.
#pragma once

#include <optional>
#include <string>

#include "hashgrove/v1/key.pb.h"
#include "host/ledger/marker.hpp"
#include "host/sealing/identity.hpp"
#include "host/signing/keys.hpp"

namespace hashgrove {

/// What keeps a ledger from using a key, each as a sentence about "it".
struct Obstacles {
  std::optional<std::string> exported;
  /// The latest activation was not in this one, or this one has lost it.
  std::optional<std::string> other_ledger;
};

/// Errors name the file.
class StoredKey {
 public:
  explicit StoredKey(Path path);

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] const v1::KeyRecord& record() const { return record_; }
  [[nodiscard]] const ParameterSet& set() const { return set_; }
  [[nodiscard]] bool is_share() const {
    return record_.end_index() - record_.first_index() != set_.index_count();
  }

  /// This also proves that the record's range is the one that was sealed.
  [[nodiscard]] SigningKey open(const Identity& identity) const;

  /// As they are now.
  [[nodiscard]] Marker activation() const { return {path_, record_, Marker::Kind::activated}; }
  [[nodiscard]] Marker exportation() const { return {path_, record_, Marker::Kind::exported}; }
  [[nodiscard]] Marker unvouched() const { return {path_, record_, Marker::Kind::unvouched}; }

  /// For the ledger at `path`, which is null if there is none, and its entry for this key.
  [[nodiscard]] Obstacles obstacles(const Path& path, const Ledger* ledger,
                                    const std::optional<LedgerEntry>& entry) const;

  /// Throws an InputError: "cannot VERB 'PATH': CAUSE".
  [[noreturn]] void refuse(const std::string& verb, const std::string& cause) const;

 private:
  Path path_;
  v1::KeyRecord record_;
  ParameterSet set_;
};

}  // namespace hashgrove
