// Bytes as text, and text as people save it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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

/// Not for secrets: these two are not constant-time.
std::string to_hex(ByteView bytes);
std::optional<Bytes> from_hex(std::string_view hex);

std::string ascii_upper(std::string_view text);
std::string_view trimmed(std::string_view text);
std::string joined(const std::vector<std::string>& parts, std::string_view separator);
std::vector<std::string> split(std::string_view text, char separator);

/// "1 key", "2 keys".
std::string counted(std::uint64_t count, std::string_view noun);

/// "512 bytes", "1.5 MiB".
std::string size_text(std::uint64_t bytes);

/// Whether `text` is UTF-8 without control characters.
bool is_printable(std::string_view text);

/// A user's text, safe to print: control characters and bytes that are not UTF-8 become \xNN.
std::string printable(std::string_view text);

/// As printable(), in quotes, and cut short if it is very long.
std::string in_quotes(std::string_view text);

/// The mark of the encoding that a saved text file is in, UTF-16 or else UTF-8, whether it starts with it or
/// not.
std::string_view byte_order_mark_for(ByteView saved);

/// A saved text file as UTF-8 with line feeds: without a byte order mark, converted from UTF-16, and with
/// CRLF and CR replaced. `Buffer` is Bytes or SecretBytes.
template <class Buffer>
Buffer plain_text(ByteView saved);

}  // namespace hashgrove
