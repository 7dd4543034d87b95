#include "host/keys/secret_sharing.hpp"

#include "host/base/openssl.hpp"

namespace hashgrove {
namespace {

/// It branches on the bits of `known` alone.
std::uint8_t field_product(std::uint8_t secret, std::uint8_t known) {
  unsigned product = 0;
  unsigned doubled = secret;
  for (unsigned bits = known; bits != 0; bits >>= 1) {
    if ((bits & 1) != 0) product ^= doubled;
    doubled = (doubled << 1) ^ (0x11d & -(doubled >> 7));
  }
  return static_cast<std::uint8_t>(product);
}

/// Every element but 0 has an order that divides 255.
std::uint8_t field_inverse(std::uint8_t known) {
  std::uint8_t power = 1;
  for (int squarings = 0; squarings < 7; ++squarings) {
    known = field_product(known, known);
    power = field_product(power, known);
  }
  return power;
}

}  // namespace

SecretBytes split_secret(ByteView secret, unsigned quorum, unsigned count) {
  const std::size_t size = secret.size();
  SecretBytes coefficients((quorum - 1) * size);
  fill_with_secret_random(coefficients);
  SecretBytes values(count * size);
  for (std::size_t place = 0; place < values.size(); ++place) {
    const auto x = static_cast<std::uint8_t>(place / size + 1);
    std::uint8_t y = 0;
    for (std::size_t term = place % size; term < coefficients.size(); term += size)
      y = field_product(y ^ coefficients[term], x);
    values[place] = y ^ secret[place % size];
  }
  return values;
}

// Lagrange's interpolation at 0. Subtraction is XOR.
SecretBytes combine_secret(std::span<const SecretPoint> points) {
  SecretBytes secret(points.front().y.size());
  for (const SecretPoint& point : points) {
    std::uint8_t numerator = 1;
    std::uint8_t denominator = 1;
    for (const SecretPoint& other : points) {
      if (&other == &point) continue;
      numerator = field_product(numerator, other.x);
      denominator = field_product(denominator, other.x ^ point.x);
    }
    const std::uint8_t weight = field_product(numerator, field_inverse(denominator));
    for (std::size_t i = 0; i < secret.size(); ++i) secret[i] ^= field_product(point.y[i], weight);
  }
  return secret;
}

}  // namespace hashgrove
