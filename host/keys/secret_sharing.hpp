// Shamir's secret sharing, byte by byte in GF(2^8) with the polynomial 0x11d, as libgfshare has it. That
// library and Botan's are not used, since they are a further dependency for forty lines, and the former looks
// secrets up in tables. Here no branch or address depends on a secret.
#pragma once

#include "kernels/bytes.hpp"
#include "kernels/secret.hpp"

namespace hashgrove {

/// The values of a random polynomial of degree `quorum` - 1 at x = 1 to `count`, one after the other, each of
/// the secret's size. `count` is below 256.
SecretBytes split_secret(ByteView secret, unsigned quorum, unsigned count);

struct SecretPoint {
  std::uint8_t x;  // public, not 0, and different for each
  ByteView y;
};

/// With fewer points than the quorum, the result says nothing of the secret.
SecretBytes combine_secret(std::span<const SecretPoint> points);

}  // namespace hashgrove
