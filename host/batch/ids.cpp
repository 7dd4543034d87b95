#include "host/batch/ids.hpp"

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "host/limits.hpp"
#include "host/util/openssl.hpp"
#include "host/util/text.hpp"
#include "kernels/errors.hpp"

namespace hashgrove {
namespace {

constexpr std::string_view number_prefix = "key-";
constexpr std::size_t least_digits = 6;

bool comes_before(std::string_view left, std::string_view right) {
  return left.size() != right.size() ? left.size() < right.size() : left < right;
}

}  // namespace

std::string what_is_wrong_with_id(std::string_view id) {
  if (id.empty()) return "it is empty";
  if (id.size() > limits::id_bytes)
    return "it has " + counted(id.size(), "byte") + ", and the limit is " + std::to_string(limits::id_bytes);
  if (!is_printable(id) || id.find("\xef\xbb\xbf") != std::string_view::npos) {
    return "it has a control character or a byte order mark, or is not UTF-8";
  }
  if (id.find_first_of("/\\") != std::string_view::npos)
    return "an id is a file name, and cannot have a slash or backslash";
  if (id.front() == '.') return "it starts with a dot, which would hide its files";
  if (trimmed(id) != id) return "it starts or ends with a space";
  return "";
}

IdList::IdList(std::uint64_t size, std::vector<std::string> names)
    : size_(static_cast<std::uint32_t>(size)), names_(std::move(names)) {
  if (size == 0 || size > limits::keys_in_batch) {
    throw InputError("a batch has from 1 to " + counted(limits::keys_in_batch, "key") + ", not " +
                     std::to_string(size));
  }
}

IdList IdList::numbered(std::uint64_t count) { return {count, {}}; }

IdList IdList::named(std::vector<std::string> ids) {
  const std::size_t count = ids.size();
  IdList list(count, std::move(ids));
  std::unordered_map<std::string, std::string_view> by_upper_case;
  for (const std::string& id : list.names_) {
    if (const std::string wrong = what_is_wrong_with_id(id); !wrong.empty()) {
      throw InputError("cannot use " + in_quotes(id) + " as an id: " + wrong);
    }
    if (const auto [other, is_new] = by_upper_case.emplace(ascii_upper(id), id); !is_new) {
      throw InputError(other->second == id ? "the id " + in_quotes(id) + " is given twice"
                                           : "the ids " + in_quotes(other->second) + " and " + in_quotes(id) +
                                                 " differ only in case");
    }
  }
  std::ranges::sort(list.names_, comes_before);
  return list;
}

std::string IdList::at(std::uint32_t index) const {
  if (is_named()) return names_.at(index);
  const std::string digits = std::to_string(index + 1);
  return std::string(number_prefix)
      .append(least_digits - std::min(digits.size(), least_digits), '0')
      .append(digits);
}

std::optional<std::uint32_t> IdList::find(std::string_view id) const {
  std::uint32_t index = 0;
  if (is_named()) {
    index = static_cast<std::uint32_t>(std::ranges::lower_bound(names_, id, comes_before) - names_.begin());
  } else if (id.starts_with(number_prefix)) {
    std::uint32_t number = 0;
    std::from_chars(id.data() + number_prefix.size(), id.data() + id.size(), number);
    index = number - 1;
  }
  return index < size_ && at(index) == id ? std::optional(index) : std::nullopt;
}

std::string IdList::digest() const {
  Sha256Hasher hasher;
  for (std::uint32_t index = 0; index < size_; ++index) hasher.add(as_bytes(at(index) + "\n"));
  return to_hex(hasher.finish());
}

}  // namespace hashgrove
