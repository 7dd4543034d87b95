#include "server/config/settings.hpp"

#include <charconv>
#include <cmath>
#include <format>

#include "host/base/text.hpp"

namespace hashgrove::server {
namespace {

// Sums of a few such numbers still fit 64 bits.
constexpr std::uint64_t largest_number = 1'000'000'000'000'000'000;

}  // namespace

toml::table parse_toml(const Path& file) {
  constexpr std::size_t most_bytes = std::size_t{4} << 20;
  const auto text = plain_text<Bytes>(read_file(file, most_bytes));
  try {
    return toml::parse(as_text(text));
  } catch (const toml::parse_error& error) {
    // The name before the equals sign, if the line has one. The value might be a secret.
    std::string_view line = as_text(text);
    for (unsigned skipped = 1; skipped < error.source().begin.line; ++skipped)
      line.remove_prefix(line.find('\n') + 1);
    line = line.substr(0, line.find('\n'));
    const std::size_t equals = line.find('=');
    const std::string setting = equals == std::string_view::npos || line.find(':') < equals
                                    ? ""
                                    : printable(trimmed(line.substr(0, equals))) + ": ";
    throw InputError(std::format("{}, line {}: {}this is not TOML ({})", shown(file),
                                 error.source().begin.line, setting, printable(error.description())));
  }
}

std::vector<std::string> Settings::keys() const {
  std::vector<std::string> names;
  for (const auto& [key, value] : *table_) names.emplace_back(key.str());
  return names;
}

const toml::node* Settings::ask(const std::string& key) {
  asked_.insert(key);
  return table_->get(key);
}

std::optional<Settings> Settings::table(const std::string& key) {
  const toml::node* node = ask(key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_table()) refuse(key, "it must be a table, opened by a line [" + printable(name_ + key) + "]");
  return Settings(*file_, *node->as_table(), name_ + key + ".");
}

std::optional<bool> Settings::flag(const std::string& key) {
  const toml::node* node = ask(key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_boolean()) refuse(key, "it must be true or false, without quotes");
  return node->value<bool>();
}

std::optional<std::uint64_t> Settings::quantity(const std::string& key, const std::vector<Unit>& units,
                                                std::uint64_t least, std::uint64_t most,
                                                const std::string& expected) {
  const toml::node* node = ask(key);
  if (node == nullptr) return std::nullopt;
  // It holds every 64-bit integer exactly.
  long double amount = -1;
  if (const auto* integer = node->as_integer()) {
    amount = static_cast<long double>(integer->get());
  } else if (const auto* real = node->as_floating_point()) {
    amount = real->get();
  } else if (const auto* string = node->as_string()) {
    const std::string_view text = trimmed(string->get());
    long double figure = -1;
    const char* end = std::from_chars(text.data(), text.data() + text.size(), figure).ptr;
    const std::string unit_given = ascii_upper(trimmed({end, text.data() + text.size()}));
    if (unit_given.empty()) amount = figure;
    for (const Unit& unit : units) {
      if (unit.name == unit_given) amount = std::round(figure * static_cast<long double>(unit.factor));
    }
  }
  const bool in_range = amount >= static_cast<long double>(least) && amount <= static_cast<long double>(most);
  if (!in_range || amount != std::floor(amount)) refuse(key, "it must be " + expected);
  return static_cast<std::uint64_t>(amount);
}

std::optional<std::uint64_t> Settings::number(const std::string& key, std::uint64_t least) {
  return quantity(key, {}, least, largest_number, std::format("a whole number from {} to 1e18", least));
}

std::optional<std::uint64_t> Settings::size(const std::string& key) {
  const std::vector<Unit> units = {{"B", 1},
                                   {"KIB", 1ULL << 10},
                                   {"MIB", 1ULL << 20},
                                   {"GIB", 1ULL << 30},
                                   {"TIB", 1ULL << 40},
                                   {"KB", 1'000},
                                   {"MB", 1'000'000},
                                   {"GB", 1'000'000'000},
                                   {"TB", 1'000'000'000'000}};
  return quantity(key, units, 0, largest_number,
                  R"(a number of bytes, or a size such as "500 MB" or "10 GiB")");
}

std::optional<std::chrono::seconds> Settings::duration(const std::string& key) {
  constexpr std::uint64_t day = 86'400;
  const auto seconds = quantity(key, {{"S", 1}, {"M", 60}, {"H", 3'600}, {"D", day}}, 1, 36'500 * day,
                                R"(a time from a second to 100 years, such as "90s", "30m", "12h" or "7d")");
  return seconds ? std::optional(std::chrono::seconds(*seconds)) : std::nullopt;
}

std::optional<Path> Settings::path(const std::string& key) {
  std::optional<Path> found;
  text(key, [&](const std::string& given) {
    if (given.empty() || given.find('\0') != std::string::npos) throw InputError("it must name a file");
    found = file_->parent_path() / given;
  });
  return found;
}

bool Settings::text(const std::string& key, const std::function<void(const std::string&)>& use) {
  if (const toml::node* node = ask(key); node != nullptr && !node->is_string())
    refuse(key, "it must be text in quotes");
  return texts(key, use);
}

bool Settings::texts(const std::string& key, const std::function<void(const std::string&)>& use) {
  const toml::node* node = ask(key);
  if (node == nullptr) return false;
  const auto use_one = [&](const toml::node& one) {
    if (!one.is_string()) refuse(key, R"(it must be a list of texts in quotes, as in ["one", "two"])");
    try {
      use(one.as_string()->get());
    } catch (const InputError& error) {
      refuse(key, error.what());
    }
  };
  if (const toml::array* list = node->as_array()) {
    for (const toml::node& one : *list) use_one(one);
  } else {
    use_one(*node);
  }
  return true;
}

void Settings::refuse_others() const {
  for (const std::string& key : keys()) {
    if (!asked_.contains(key))
      refuse(key, "there is no such setting; those that belong here are " +
                      joined({asked_.begin(), asked_.end()}, ", "));
  }
}

void Settings::refuse(const std::string& key, const std::string& cause) const {
  const toml::node* node = table_->get(key);
  throw InputError(std::format("{}, line {}: {}: {}", shown(*file_),
                               (node != nullptr ? node : table_)->source().begin.line, printable(name_ + key),
                               cause));
}

}  // namespace hashgrove::server
