// Files beside a key, by which one ledger hears of what another has done with it. They never change: each
// later one of a kind takes the next number, so copying a backup over them cannot hide the latest.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "hashgrove/v1/key.pb.h"
#include "host/ledger/ledger.hpp"

namespace hashgrove {

/// The latest of its kind, as of its construction. One that cannot be read counts too, and names no ledger.
class Marker {
 public:
  /// `unvouched` is for a copy that was made without sight of the original's markers.
  enum class Kind : std::uint8_t { activated, exported, unvouched };

  Marker(const Path& key_file, const v1::KeyRecord& key, Kind kind);

  /// False if the key is not a file in a folder, as when it comes through a pipe.
  [[nodiscard]] bool is_possible() const { return !first_path_.empty(); }
  [[nodiscard]] bool exists() const { return number_ > 0; }
  /// Such as "it was activated through the ledger ...".
  [[nodiscard]] std::string says() const;
  /// `ledger` may be null.
  [[nodiscard]] bool names(const Ledger* ledger) const {
    return ledger != nullptr && ledger_id_ == ledger->id();
  }
  [[nodiscard]] bool names_a_ledger_at(const Path& path) const;

  /// Durably leaves the next one, and returns its path; or nothing, if another process has just done so.
  /// Throws an InputError where none can be, as on a read-only disk.
  [[nodiscard]] std::optional<Path> leave_next(const Ledger& ledger, std::uint64_t next_index) const;

  /// Durably copies this one, and those before it, to a folder that is about to get another copy of the key.
  void copy_to(const Path& folder) const;

  /// Durably leaves an `unvouched` one for a key that is about to be written in `folder`.
  static void leave_unvouched(const Path& folder, const v1::KeyRecord& key);

 private:
  [[nodiscard]] Path path_of(unsigned number) const;
  void read();

  Kind kind_;
  Path first_path_;
  unsigned number_ = 0;
  std::string ledger_id_, ledger_path_, host_, time_, index_;
};

}  // namespace hashgrove
