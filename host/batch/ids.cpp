#include "host/batch/ids.hpp"

#include <algorithm>
#include <charconv>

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

void require_distinct(const std::vector<std::string>& ids) {
  // Sorted hashes take a fraction of a hash table's memory, and a server is given long lists.
  std::vector<std::pair<std::size_t, const std::string*>> hashed;
  hashed.reserve(ids.size());
  for (const std::string& id : ids) hashed.emplace_back(std::hash<std::string>()(ascii_upper(id)), &id);
  std::ranges::sort(hashed, [](const auto& left, const auto& right) {
    if (left.first != right.first) return left.first < right.first;
    return std::pair(ascii_upper(*left.second), left.second) <
           std::pair(ascii_upper(*right.second), right.second);
  });
  for (std::size_t i = 1; i < hashed.size(); ++i) {
    const std::string& earlier = *hashed[i - 1].second;
    const std::string& later = *hashed[i].second;
    if (hashed[i - 1].first != hashed[i].first || ascii_upper(earlier) != ascii_upper(later)) continue;
    throw InputError(earlier == later ? "the id " + in_quotes(later) + " is given twice"
                                      : "the ids " + in_quotes(earlier) + " and " + in_quotes(later) +
                                            " differ only in case");
  }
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
  for (const std::string& id : list.names_) {
    if (const std::string wrong = what_is_wrong_with_id(id); !wrong.empty()) {
      throw InputError("cannot use " + in_quotes(id) + " as an id: " + wrong);
    }
  }
  require_distinct(list.names_);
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
