#pragma once

#include <cstdint>
#include <string>

namespace hashgrove {

/// Each level includes `sample`.
enum class CheckLevel : std::uint8_t {
  sample,  // known answers at the start, then the reference recomputes some leaves and paths of each launch
  twice,   // every tree is built again
  cross,   // every tree is built again on another back end
};

inline std::string name_of(CheckLevel level) {
  if (level == CheckLevel::sample) return "sample";
  return level == CheckLevel::twice ? "twice" : "cross";
}

}  // namespace hashgrove
