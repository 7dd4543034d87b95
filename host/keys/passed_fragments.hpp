// The files in which officers who are not at one machine pass their fragments on.
#pragma once

#include <set>
#include "hashgrove/v1/key.pb.h"
#include "host/keys/identity.hpp"

namespace hashgrove {

/// The line of such a file for a whole key or a single share, of which `officer` is a recipient. An
/// InputError says what is wrong with "it".
std::string pass_fragment(const v1::KeyRecord& copy, const Identity& officer, const Recipient& to);

/// One officer's fragments of any number of keys, for one identity.
struct PassedFragments {
  /// An InputError names the file.
  static PassedFragments load(const Path& path);
  static PassedFragments parse(ByteView saved, const Path& path);

  Path path;
  std::string officer{};
  std::string passed_to{};
  std::set<std::string> ids{};
  std::map<std::string, std::string> envelopes{};  // by the digest of their contents
};

}  // namespace hashgrove
