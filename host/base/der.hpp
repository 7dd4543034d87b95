// The outline of DER, for the few fields that OpenSSL has no accessor for.
#pragma once

#include <initializer_list>
#include <optional>

#include "kernels/bytes.hpp"

namespace hashgrove {

/// It points into what was parsed, so a secret is never copied.
struct DerElement {
  int tag;
  int tag_class;
  ByteView contents;
  ByteView whole;
};

/// The elements that lie one after the other in `der`. Nothing unless they are whole, and there are
/// `at_least`.
std::optional<std::vector<DerElement>> der_elements(ByteView der, std::size_t at_least);

/// What goes before `size` bytes to make them that element.
Bytes der_header(int tag, std::size_t size, bool constructed = false, int tag_class = 0);
Bytes der_sequence(std::initializer_list<ByteView> parts);

}  // namespace hashgrove
