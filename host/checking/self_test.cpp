#include "host/checking/self_test.hpp"

#include <numeric>
#include <stdexcept>
#include <string_view>

#include "host/schemes/table.hpp"
#include "host/util/text.hpp"
#include "kernels/errors.hpp"

namespace hashgrove {
namespace {

// A leaf for every lane of the widest back end.
constexpr unsigned known_height = 4;
constexpr std::size_t known_bytes = 16;

/// No word of its address is zero, so a back end that drops one fails.
TreeJob known_job() {
  TreeJob job{.secret_seed = {},
              .public_seed = {},
              .tree = 0x0123456789,
              .layer = 3,
              .first_leaf = 0x54320,
              .tree_height = 20,
              .key_pair = 0x123};
  std::iota(std::begin(job.secret_seed), std::end(job.secret_seed), 0x00);
  std::iota(std::begin(job.public_seed), std::end(job.public_seed), 0x80);
  return job;
}

std::string_view known_root(TreeKind kind) {
  for (const SchemeTable& table : scheme_tables()) {
    for (const KnownRoot& root : table.known_roots) {
      if (root.kind == kind) return root.hex;
    }
  }
  throw std::invalid_argument("there is no known answer for that kind of tree");
}

}  // namespace

void self_test(Backend& backend, TreeKind kind) {
  const TreeJob job = known_job();
  const std::vector<std::string> variants = backend.variants();
  for (const std::size_t variant : backend.variants_for(kind)) {
    try {
      const TreeNodes nodes = backend.trees({.kind = kind,
                                             .height = known_height,
                                             .jobs = {&job, 1},
                                             .lowest_level = known_height,
                                             .variant = variant});
      if (to_hex(nodes.root(0).first(known_bytes)) == known_root(kind)) continue;
    } catch (const MachineError& error) {
      if (backend.drop_device_of(variant, error.what())) continue;
      throw;
    }
    if (backend.drop_device_of(variant, "it failed its known-answer test")) continue;
    throw MismatchError(
        "back end " + backend.name() + " (" + variants[variant] +
        ") failed its known-answer test, so it was not used; run 'hashgrove crosscheck' to see "
        "where it goes wrong, and choose another with --backend");
  }
}

}  // namespace hashgrove
