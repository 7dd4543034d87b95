// A key on its way from a seed to a public key.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "host/util/openssl.hpp"
#include "kernels/backend.hpp"
#include "kernels/secret.hpp"

namespace hashgrove {

/// The one lasting copy of a key's seed: every tree job is filled from it, and it is what gets sealed.
class Seed {
 public:
  /// `bytes` lie in `storage`, which the seeds of one launch share.
  Seed(std::shared_ptr<const SecretBytes> storage, ByteView bytes)
      : storage_(std::move(storage)), bytes_(bytes), digest_when_drawn_(sha256(bytes)) {}

  [[nodiscard]] ByteView bytes() const { return bytes_; }

  /// False if a memory fault has changed it since it was drawn. The public key would not be its own.
  [[nodiscard]] bool intact() const { return sha256(bytes_) == digest_when_drawn_; }

 private:
  std::shared_ptr<const SecretBytes> storage_;
  ByteView bytes_;
  Digest digest_when_drawn_;
};

/// A key whose tree is complete and has passed its checks.
struct BuiltKey {
  std::uint64_t number;  // from 0, in the order in which seeds were drawn
  Seed seed;
  Bytes public_key;
  unsigned cache_level;
  Bytes cache;
};

/// A key whose top tree is being built in pieces, perhaps by several launches at once.
struct GrowingKey {
  std::uint64_t number;
  Seed seed;
  Bytes row;  // each checked piece fills in its part
  std::atomic<std::uint32_t> pieces_missing;
};

}  // namespace hashgrove
