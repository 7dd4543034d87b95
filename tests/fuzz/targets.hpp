// The parsers that libFuzzer drives, and that the tests replay its findings on.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "kernels/bytes.hpp"

namespace hashgrove::testing {

struct FuzzTarget {
  std::string_view name;
  /// Whether the parser took the input. It throws only if something is wrong with the parser.
  bool (*accepts)(ByteView input);
  /// Inputs that it takes, to start from.
  std::vector<Bytes> (*seeds)();
};

std::span<const FuzzTarget> fuzz_targets();

}  // namespace hashgrove::testing
