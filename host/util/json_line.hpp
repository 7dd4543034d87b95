// One JSON object on one line, for results and logs.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace hashgrove {

/// Numbers that may need 64 bits are given as strings, since many JSON readers would round them.
using JsonValue = std::variant<std::string, bool, std::uint32_t, double, std::vector<std::string>>;
using JsonFields = std::vector<std::pair<std::string, JsonValue>>;

/// Without a line feed. Bytes that are not UTF-8 become U+FFFD.
std::string json_line(const JsonFields& fields);

/// The same in printable ASCII alone, so that no text can pass for a line break or a terminal's command.
std::string ascii_json_line(const JsonFields& fields);

}  // namespace hashgrove
