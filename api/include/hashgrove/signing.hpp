// Signing and verifying, under the same ledger and markers as `hashgrove sign`.
#pragma once

#include <functional>
#include <memory>

#include "hashgrove/common.hpp"

namespace hashgrove::api {

/// A .key file, and what it takes to use it. The library never asks for a passphrase.
struct KeyAccess {
  Path key;
  /// The private key that opens it. By default it is the user's, unless `passphrase` is given.
  Path identity{};
  /// That of `identity` if one is named, and otherwise that of the key.
  Passphrase passphrase{};
  /// By default the user's. It must be on a local disk, and must never be copied or restored from a backup.
  Path ledger{};
  /// Hears what a person should, such as that a damaged cache was rebuilt.
  std::function<void(const std::string& sentence)> warn{};
};

/// Enters an XMSS, LMS or HSS key in the ledger, once. The caller vouches that no copy of it has ever signed.
/// Like the next, it does nothing for SLH-DSA.
void activate_unused(const KeyAccess& access);
/// The caller vouches that it has never signed with `index` or a higher one, and will sign nowhere else.
void activate_from(const KeyAccess& access, std::uint64_t index);

/// What a signer and a verifier must agree on.
struct SignatureForm {
  Bytes context{};    ///< SLH-DSA's context string
  bool bare = false;  ///< an LMS signature without HSS's level count
};

struct Signature {
  Bytes bytes;
  std::optional<std::uint64_t> index;  ///< of a stateful key
};

/// It holds the seed until it is destroyed. One object serves one thread, and not a forked child; any number
/// of them, in any processes, may share a key and a ledger.
class Signer {
 public:
  /// An InputError for a stateful key that is not active in the ledger, is exhausted, or was exported.
  explicit Signer(const KeyAccess& access, const Hardware& hardware = {});
  Signer(Signer&& other) noexcept;
  Signer& operator=(Signer&& other) noexcept;
  ~Signer();

  /// Spends indices for the next `count` signatures in one commit. Those that go unused are lost.
  void reserve(std::uint64_t count);
  /// The index is durably spent before the signature exists, and the signature has been verified.
  Signature sign(ByteView message, const SignatureForm& form = {});
  /// The same for a file of any size.
  Signature sign_file(const Path& file, const SignatureForm& form = {});

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// `public_key` is a file in PEM or DER, a certificate, or a .key file. Any bytes may be given as the
/// signature.
[[nodiscard]] bool verify(const Path& public_key, ByteView message, ByteView signature,
                          const SignatureForm& form = {});
[[nodiscard]] bool verify_file(const Path& public_key, const Path& file, ByteView signature,
                               const SignatureForm& form = {});
/// For a key in memory; its `id` does not matter.
[[nodiscard]] bool verify(const KeyInfo& key, ByteView message, ByteView signature,
                          const SignatureForm& form = {});

}  // namespace hashgrove::api
