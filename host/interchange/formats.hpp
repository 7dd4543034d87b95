// The one table of the formats in which other programs take keys. docs/export.md describes them.
#pragma once

#include "host/interchange/peer_keys.hpp"
#include "host/interchange/public_keys.hpp"
#include "host/signing/key_trees.hpp"

namespace hashgrove {

struct PublicKeyStyle {
  bool bare = false;  // LMS without HSS's level count
  std::string symbol = "public_key";
};

/// It has encode_public, or else why_not, encode and decode.
struct Format {
  std::string_view name;
  /// Why "it", a key of `set` at that next index, cannot be written so; or empty if it can.
  std::string (*why_not)(const ParameterSet& set, std::uint64_t next_index) = nullptr;
  SecretBytes (*encode)(KeyTrees& trees, std::uint64_t next_index) = nullptr;
  PeerKey (*decode)(ByteView saved, NamedSet named) = nullptr;
  bool is_pkcs8 = false;
  bool as_pem = false;                               // unless DER is asked for
  Bytes (*encode_cache)(KeyTrees& trees) = nullptr;  // for a second file

  std::string_view cache_extension{};
  Bytes (*encode_public)(const PublicKey& key, const PublicKeyStyle& style) = nullptr;
  std::string_view extension{};  // of each key's file, when a batch is exported
  bool is_binary = false;
  bool can_be_bare = false;
  bool takes_symbol = false;
  bool takes_prehash = false;

  [[nodiscard]] bool is_private() const { return encode != nullptr; }
};

std::span<const Format> formats();

/// The InputError lists the names.
const Format& find_format(std::string_view name);

/// Checks that the seed leads to the public key. It touches no count, so for a real key use
/// export_private_key.
SecretBytes encode_private_key(const Format& format, KeyTrees& trees, std::uint64_t next_index,
                               bool der = false);

}  // namespace hashgrove
