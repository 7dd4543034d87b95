// Bytes as text, and text as people save it.
#pragma once

#include "hashgrove/text.hpp"
#include "kernels/bytes.hpp"
#include "kernels/secret.hpp"

namespace hashgrove {

inline ByteView as_bytes(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

inline std::string_view as_text(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Bytes to_bytes(ByteView bytes) { return {bytes.begin(), bytes.end()}; }

/// A SHA-256 that a person has typed, in lower case. An InputError unless it is 64 hex digits.
std::string digest_in_hex(std::string_view typed);

std::string ascii_upper(std::string_view text);
std::string_view trimmed(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);

/// As json_line(), in printable ASCII alone, so that no text can pass for a line break or a terminal's
/// command.
std::string ascii_json_line(const JsonFields& fields);

/// Whether `text` is UTF-8 without control characters.
bool is_printable(std::string_view text);

/// The mark of the encoding that a saved text file is in, UTF-16 or else UTF-8, whether it starts with it or
/// not.
std::string_view byte_order_mark_for(ByteView saved);

/// A saved text file as UTF-8 with line feeds: without a byte order mark, converted from UTF-16, and with
/// CRLF and CR replaced. `Buffer` is Bytes or SecretBytes.
template <class Buffer>
Buffer plain_text(ByteView saved);

}  // namespace hashgrove
