#pragma once

#include <memory>

#include "host/reference/tree.hpp"

namespace hashgrove::reference {

struct XmssParameters {
  const char* hash;  // as OpenSSL names it
  std::size_t n;
  std::size_t prefix_bytes;
};

std::unique_ptr<Tree> make_xmss_tree(const XmssParameters& parameters, const TreeJob& job);

}  // namespace hashgrove::reference
