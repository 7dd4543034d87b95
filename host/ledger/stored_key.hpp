// A key file, and the markers beside it by which one ledger hears of what another has done with the key.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "hashgrove/v1/key.pb.h"
#include "host/sealing/identity.hpp"
#include "host/signing/keys.hpp"

namespace hashgrove {

enum class Marker : std::uint8_t { activated, exported };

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

  /// What the marker says, if there is one.
  [[nodiscard]] std::optional<std::string> marked(Marker marker) const;
  /// Leaves the marker, durably. False if there is one. An InputError if there can be none, as on a read-only
  /// disk.
  [[nodiscard]] bool mark(Marker marker, const Path& ledger) const;

  /// Throws an InputError: "cannot VERB 'PATH': CAUSE".
  [[noreturn]] void refuse(const std::string& verb, const std::string& cause) const;

 private:
  /// Empty if the key is not in a folder, as when it comes through a pipe.
  [[nodiscard]] Path marker_path(Marker marker) const;

  Path path_;
  v1::KeyRecord record_;
  ParameterSet set_;
};

}  // namespace hashgrove
