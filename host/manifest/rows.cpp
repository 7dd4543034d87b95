#include "host/manifest/rows.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "host/util/text.hpp"
#include "host/util/unicode.hpp"

namespace hashgrove::manifest {
namespace {

/// The text with each run of digits as one 9.
std::string digit_pattern(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    const bool digit = c >= '0' && c <= '9';
    if (!digit || !pattern.ends_with('9')) pattern += digit ? '9' : c;
  }
  return pattern;
}

template <std::size_t Size>
bool is_among(std::string_view text, const std::array<const char*, Size>& texts) {
  return std::ranges::find(texts, text) != texts.end();
}

bool has_thousands_separators(std::string_view id) {
  if (id.size() < 5 || id.size() % 4 == 0 || id.front() == '0') return false;
  for (std::size_t i = 0; i < id.size(); ++i) {
    if ((id.size() - i) % 4 == 0 ? id[i] != ',' : id[i] < '0' || id[i] > '9') return false;
  }
  return true;
}

/// Such as 1-Mar, in just the case that spreadsheets write.
bool is_short_date(std::string_view id, const std::string& pattern) {
  constexpr std::array months = {"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
  return id.size() <= 9 && std::ranges::any_of(months, [&](const std::string& month) {
           return pattern == "9-" + month || pattern == "9-" + month + "-9" || (pattern == month + "-9" && id.size() == 6);
         });
}

}  // namespace

std::string column_key(std::string_view name) {
  std::string key = case_folded(stripped(name));
  std::erase_if(key, [](char c) { return std::string_view(" \t\n_-.:*#/").find(c) != std::string_view::npos; });
  for (std::size_t at = 0; (at = key.find("\u00a0")) != std::string::npos;) key.erase(at, 2);
  return key.empty() ? std::string(stripped(name)) : key;
}

Columns::Columns(const std::vector<std::string>& names, const std::string& id_column) {
  const std::string id_key = column_key(id_column);
  std::string near_miss;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string key = column_key(names[i]);
    std::optional<std::size_t>* field = nullptr;
    if (key == id_key) {
      field = &id;
    } else if (is_among(key, std::array{"set", "params", "parameterset"})) {
      field = &set;
    } else if (is_among(key, std::array{"recipient", "recipients"})) {
      field = &recipient;
    } else if (!key.empty()) {
      ignored.push_back(in_quotes(names[i]));
      if (is_among(key, std::array{"recipientfile", "recipientpath", "recipientkey", "recipientpublickey", "recipientcert",
                                   "recipientcertificate", "recepient", "recipent"}))
        near_miss = names[i];
    }
    if (field == nullptr) continue;
    if (const std::optional<std::size_t> earlier = std::exchange(*field, i))
      problem = in_quotes(names[*earlier]) + " and " + in_quotes(names[i]) + " name the same field; remove or rename one";
  }
  // Passing over it would seal the keys to somebody else.
  if (!recipient && !near_miss.empty())
    problem = in_quotes(near_miss) + " may be meant for the keys' recipients; call it 'recipient', or something unlike that";
}

bool is_comment(std::string_view text) {
  // #42 may be an id.
  return text == "#" || text.starts_with("# ") || text.starts_with("#\n") || text.starts_with("// ") || text.starts_with("```");
}

std::string spreadsheet_damage(std::string_view id) {
  const std::string pattern = digit_pattern(id);
  const std::string upper = ascii_upper(pattern);
  // 12E34 alone is a serial number in hex.
  if (is_among(upper, std::array{"9E+9", "9.9E+9", "9,9E+9", "9.9E9", "9,9E9", "9.9E-9", "9,9E-9"}))
    return "a number that a spreadsheet has rounded";
  if (is_among(pattern, std::array{"#N/A", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "#DIV/9!", "#ERROR!", "#SPILL!",
                                   "#NV", "NaN", "nan", "NULL"}) ||
      (id.size() > 2 && id.find_first_not_of('#') == std::string_view::npos))
    return "a spreadsheet's mark for a missing value";
  const std::size_t point = id.find_first_of(".,");
  if (is_among(pattern, std::array{"9.9", "9,9"}) && point > 2 && id.find_first_not_of('0', point + 1) == std::string_view::npos &&
      id.size() - point <= 3)
    return "a whole number to which a spreadsheet has added decimals";
  if (has_thousands_separators(id)) return "a number to which a spreadsheet has added separators";
  if (is_short_date(id, pattern)) return "something that a spreadsheet has turned into a date";
  return "";
}

}  // namespace hashgrove::manifest
