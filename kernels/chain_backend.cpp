#include "kernels/chain_backend.hpp"

#include <algorithm>
#include <stdexcept>

#include "kernels/secret.hpp"

namespace hashgrove {
namespace {

void validate(TreeKind kind, const OneTimeUse& use) {
  if (use.digits.size() != chain_count(kind) || std::ranges::max(use.digits) >> kind.digit_bits != 0)
    throw std::invalid_argument("the digits do not fit the chains");
  if (use.job->tree_height >= 32 || use.leaf >> use.job->tree_height != 0)
    throw std::invalid_argument("a leaf lies outside its tree");
}

}  // namespace

Bytes ChainBackend::reveal(TreeKind kind, std::span<const OneTimeUse> uses) const {
  for (const OneTimeUse& use : uses) validate(kind, use);
  const StackWiper wiper;
  return uses.empty() ? Bytes() : compute_values(kind, uses);
}

Bytes ChainBackend::roots(TreeKind kind, std::span<const Opening> openings) const {
  const std::size_t n = kind.node_bytes;
  for (const Opening& opening : openings) {
    validate(kind, opening.use);
    if (opening.values.size() != opening.use.digits.size() * n || opening.path.size() % n != 0 ||
        opening.path.size() != openings[0].path.size() ||
        opening.path.size() / n > opening.use.job->tree_height)
      throw std::invalid_argument("an opening has the wrong size");
  }
  return openings.empty() ? Bytes() : compute_roots(kind, openings);
}

}  // namespace hashgrove
