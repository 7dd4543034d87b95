// Private keys as other signers store them. docs/export.md lists the formats.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "host/signing/key_trees.hpp"

namespace hashgrove {

struct PrivateFormat {
  std::string_view name;
  /// Why "it", a key of `set` at that next index, cannot be written so; or empty if it can.
  std::string (*why_not)(const ParameterSet& set, std::uint64_t next_index);
  SecretBytes (*encode)(KeyTrees& trees, std::uint64_t next_index);
  bool is_pkcs8 = false;
  bool as_pem = false;                               // unless DER is asked for
  Bytes (*encode_cache)(KeyTrees& trees) = nullptr;  // for a second file
};

std::span<const PrivateFormat> private_formats();
/// Null if there is none of that name.
const PrivateFormat* find_private_format(std::string_view name);

/// Checks that the seed leads to the public key. It touches no count, so for a real key use
/// export_private_key.
SecretBytes encode_private_key(const PrivateFormat& format, KeyTrees& trees, std::uint64_t next_index,
                               bool der = false);

}  // namespace hashgrove
