// The ways in which people and programs spell an LMS or HSS set.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hashgrove {

/// One level as it was spelt, which may be no standard one.
struct SpeltLevel {
  std::string hash;  // as RFC 9858's names have it: SHA256 or SHAKE
  unsigned n;
  unsigned height;
  unsigned w;
};

/// The levels, top first; any number of them. It follows the contract of SchemeTable::read_name.
///
///   RFC 8554 and 9858   LMS_SHA256_M32_H10/LMOTS_SHA256_N32_W4,LMS_SHA256_M32_H5/LMOTS_SHA256_N32_W8
///   liboqs              LMS_SHA256_H10_W4_H5_W8
///   hash-sigs           10/4,5/8
///   Botan               SHA-256,HW(10,4),HW(5,8)
std::optional<std::vector<SpeltLevel>> read_lms_levels(std::string_view spelling);

}  // namespace hashgrove
