// The fields of an envelope for which OpenSSL has no accessors.
#pragma once

#include <string>

#include "host/base/der.hpp"

namespace hashgrove {

/// Throws an InputError: "its sealed state CAUSE".
[[noreturn]] void refuse_envelope(const std::string& cause);

/// As der_elements, for a part of an envelope.
std::vector<DerElement> elements_of(ByteView der, std::size_t at_least);

/// RFC 5083, 2.1, without its optional fields.
struct EnvelopeLayout {
  explicit EnvelopeLayout(ByteView envelope);

  ByteView recipients{};
  std::vector<DerElement> cipher;  // its identifier, and any parameters
  ByteView ciphertext{};
  DerElement mac{};
};

}  // namespace hashgrove
