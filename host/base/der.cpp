#include "host/base/der.hpp"

#include <openssl/asn1.h>
#include <openssl/err.h>

#include "host/base/wire.hpp"

namespace hashgrove {

std::optional<std::vector<DerElement>> der_elements(ByteView der, std::size_t at_least) {
  constexpr int error_or_indefinite = 0x80 | 0x01;
  std::vector<DerElement> elements;
  while (!der.empty()) {
    const unsigned char* contents = der.data();
    long size = 0;
    DerElement element{};
    const int status =
        ASN1_get_object(&contents, &size, &element.tag, &element.tag_class, static_cast<long>(der.size()));
    ERR_clear_error();
    if ((status & error_or_indefinite) != 0) return std::nullopt;
    element.contents = {contents, static_cast<std::size_t>(size)};
    element.whole = der.first(static_cast<std::size_t>(contents + size - der.data()));
    elements.push_back(element);
    der = der.subspan(element.whole.size());
  }
  return elements.size() < at_least ? std::nullopt : std::optional(std::move(elements));
}

Bytes der_header(int tag, std::size_t size, bool constructed, int tag_class) {
  const auto length = static_cast<int>(size);
  Bytes header(static_cast<std::size_t>(ASN1_object_size(0, length, tag)) - size);
  std::uint8_t* end = header.data();
  ASN1_put_object(&end, constructed ? 1 : 0, length, tag, tag_class);
  return header;
}

Bytes der_sequence(std::initializer_list<ByteView> parts) {
  std::size_t size = 0;
  for (const ByteView part : parts) size += part.size();
  Bytes sequence = der_header(V_ASN1_SEQUENCE, size, /*constructed=*/true);
  append(sequence, parts);
  return sequence;
}

}  // namespace hashgrove
