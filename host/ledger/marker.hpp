// A file beside a key, by which one ledger hears of what another has done with it. It has a line for each
// ledger that did so, the latest last.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hashgrove/v1/key.pb.h"
#include "host/ledger/ledger.hpp"

namespace hashgrove {

/// It is read when it is constructed. One that exists and cannot be read counts too, and names no ledger.
class Marker {
 public:
  enum class Kind : std::uint8_t { activated, exported };

  Marker(const Path& key_file, const v1::KeyRecord& key, Kind kind);

  /// False if the key is not a file in a folder, as when it comes through a pipe.
  [[nodiscard]] bool is_possible() const { return !path_.empty(); }
  [[nodiscard]] bool exists() const { return exists_; }
  /// Such as "it was activated through the ledger ...", of the latest.
  [[nodiscard]] std::string says() const;
  [[nodiscard]] bool ends_with(const Ledger& ledger) const;
  [[nodiscard]] bool mentions(const Ledger& ledger) const;
  [[nodiscard]] bool ends_with_a_ledger_at(const Path& path) const;

  /// These are durable, and throw an InputError where no marker can be, as on a read-only disk. The first
  /// returns false if there is one already.
  [[nodiscard]] bool create(const Ledger& ledger) const;
  void add(const Ledger& ledger) const;

 private:
  [[nodiscard]] std::string line_for(const Ledger& ledger) const;

  std::string word_;
  Path path_;
  bool exists_ = false;
  std::vector<std::string> lines_;
};

}  // namespace hashgrove
