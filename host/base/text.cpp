#include "host/base/text.hpp"

#include <openssl/asn1.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <format>
#include <ranges>
#include "hashgrove/errors.hpp"

namespace hashgrove {
namespace {

/// The length of the printable character that `text` starts with, or 0.
std::size_t printable_length(std::string_view text) {
  unsigned long point = 0;
  const int length =
      UTF8_getc(as_bytes(text).data(), static_cast<int>(std::min<std::size_t>(text.size(), 4)), &point);
  const bool control = point < 0x20 || (point >= 0x7f && point < 0xa0);
  return length <= 0 || control || point > 0x10ffff ? 0 : static_cast<std::size_t>(length);
}

template <class Buffer>
void append_utf16(ByteView units, bool big_endian, Buffer& text) {
  const auto unit = [&](std::size_t at) {
    return big_endian ? units[at] * 256UL + units[at + 1] : units[at + 1] * 256UL + units[at];
  };
  for (std::size_t at = 0; at + 1 < units.size(); at += 2) {
    unsigned long point = unit(at);
    if (point >> 10 == 0xd800 >> 10 && at + 3 < units.size() && unit(at + 2) >> 10 == 0xdc00 >> 10) {
      at += 2;
      point = 0x10000 + ((point & 0x3ff) << 10) + (unit(at) & 0x3ff);
    }
    std::array<std::uint8_t, 4> encoded{0xff};  // A lone surrogate stays invalid.
    const int length = UTF8_putc(encoded.data(), encoded.size(), point);
    text.insert(text.end(), encoded.begin(), encoded.begin() + std::max(length, 1));
  }
}

}  // namespace

std::string common::to_hex(ByteView bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string hex;
  hex.reserve(2 * bytes.size());
  for (const std::uint8_t byte : bytes) hex += {digits[byte >> 4], digits[byte & 15]};
  return hex;
}

std::optional<Bytes> common::from_hex(std::string_view hex) {
  if (hex.size() % 2 != 0) return std::nullopt;
  Bytes bytes(hex.size() / 2);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const char* pair = &hex[2 * i];
    if (std::from_chars(pair, pair + 2, bytes[i], 16).ptr != pair + 2) return std::nullopt;
  }
  return bytes;
}

std::string digest_in_hex(std::string_view typed) {
  const std::optional<Bytes> bytes = from_hex(trimmed(typed));
  if (!bytes || bytes->size() != 32) throw InputError(in_quotes(typed) + " is not 64 hex digits");
  return to_hex(*bytes);
}

std::string ascii_upper(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return upper;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blank = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blank);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blank) + 1 - first);
}

std::string common::joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string whole;
  for (const std::string& part : parts) whole.append(&part == parts.data() ? "" : separator).append(part);
  return whole;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(text, separator)) parts.emplace_back(part.begin(), part.end());
  return parts;
}

std::string common::counted(std::uint64_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

std::string common::size_text(std::uint64_t bytes) {
  if (bytes < 1024) return counted(bytes, "byte");
  constexpr std::array units = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto size = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; size >= 1024; ++unit) size /= 1024;
  return std::format("{:.1f} {}", size, units.at(unit));
}

bool is_printable(std::string_view text) {
  for (std::size_t length = 0; !text.empty(); text.remove_prefix(length)) {
    length = printable_length(text);
    if (length == 0) return false;
  }
  return true;
}

std::string common::printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    shown += length > 0 ? std::string(text.substr(0, length)) : "\\x" + to_hex(as_bytes(text.substr(0, 1)));
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return shown;
}

std::string common::in_quotes(std::string_view text) {
  constexpr std::size_t longest = 400;
  return "'" + printable(text.substr(0, longest)) + (text.size() > longest ? "...'" : "'");
}

std::string_view byte_order_mark_for(ByteView saved) {
  constexpr std::string_view big_endian = "\xfe\xff";
  constexpr std::string_view little_endian = "\xff\xfe";
  if (as_text(saved).starts_with(big_endian)) return big_endian;
  if (as_text(saved).starts_with(little_endian)) return little_endian;
  if (saved.size() >= 4 && (saved[0] == 0) != (saved[1] == 0) && (saved[0] == 0) == (saved[2] == 0))
    return saved[0] == 0 ? big_endian : little_endian;
  return "\xef\xbb\xbf";
}

template <class Buffer>
Buffer plain_text(ByteView saved) {
  const std::string_view mark = byte_order_mark_for(saved);
  if (as_text(saved).starts_with(mark)) saved = saved.subspan(mark.size());
  Buffer text;
  text.reserve(saved.size());
  if (mark.size() == 2) {
    append_utf16(saved, mark.front() == '\xfe', text);
  } else {
    text.assign(saved.begin(), saved.end());
  }
  if (as_text(text).find('\r') == std::string_view::npos) return text;

  std::size_t kept = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool carriage_return = text[at] == '\r';
    if (carriage_return && at + 1 < text.size() && text[at + 1] == '\n') continue;
    text[kept++] = carriage_return ? '\n' : text[at];
  }
  text.resize(kept);
  return text;
}

template Bytes plain_text<Bytes>(ByteView saved);
template SecretBytes plain_text<SecretBytes>(ByteView saved);

}  // namespace hashgrove
