// The names of a batch's keys.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hashgrove {

/// Why "it" cannot be an id, or an empty string if it can.
std::string what_is_wrong_with_id(std::string_view id);

/// In a fixed order, shortest first and then by bytes, so the order in which they were given is no part of
/// a batch.
class IdList {
 public:
  /// key-000001 and on. They take no memory.
  static IdList numbered(std::uint64_t count);

  /// Each id becomes a file name as it is. One that cannot, a repeated one, or two that differ only in
  /// ASCII case, which some file systems would merge, is an InputError.
  static IdList named(std::vector<std::string> ids);

  [[nodiscard]] bool is_named() const { return !names_.empty(); }
  [[nodiscard]] std::uint32_t size() const { return size_; }
  [[nodiscard]] std::string at(std::uint32_t index) const;
  [[nodiscard]] std::optional<std::uint32_t> find(std::string_view id) const;

  /// The SHA-256, in hex, of the ids, each followed by a line feed.
  [[nodiscard]] std::string digest() const;

 private:
  IdList(std::uint64_t size, std::vector<std::string> names);

  std::uint32_t size_;
  std::vector<std::string> names_;
};

}  // namespace hashgrove
