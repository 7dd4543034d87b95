#include "host/checking/self_test.hpp"

#include <numeric>
#include <stdexcept>
#include <string_view>

#include "host/util/text.hpp"
#include "kernels/errors.hpp"

namespace hashgrove {
namespace {

// A leaf for every lane of the widest back end.
constexpr unsigned known_height = 4;

/// No word of its address is zero, so a back end that drops one fails.
TreeJob known_job() {
  TreeJob job{.secret_seed = {}, .public_seed = {}, .tree = 0x0123456789, .layer = 3, .first_leaf = 0x54320};
  std::iota(std::begin(job.secret_seed), std::end(job.secret_seed), 0x00);
  std::iota(std::begin(job.public_seed), std::end(job.public_seed), 0x80);
  return job;
}

/// Computed by the reference.
std::string_view known_root(TreeKind kind) {
  switch (kind) {
    case TreeKind::xmss_sha2_256:
      return "380d0c0b6b23b52d9a35ec0dec80d66d0b6b8484361c3504cac695a614ae1d6e";
    case TreeKind::xmss_sha2_192:
      return "475f98a42270fadbdd70fd99540cdb866c2d12a42dc0b20f";
  }
  throw std::invalid_argument("unknown kind of tree");
}

}  // namespace

void self_test(Backend& backend, TreeKind kind) {
  const TreeJob job = known_job();
  const std::vector<std::string> variants = backend.variants();
  for (std::size_t variant = 0; variant < variants.size(); ++variant) {
    const TreeNodes nodes = backend.trees({.kind = kind,
                                           .height = known_height,
                                           .jobs = {&job, 1},
                                           .lowest_level = known_height,
                                           .variant = variant});
    if (to_hex(nodes.root(0)) != known_root(kind)) {
      throw MismatchError(
          "back end " + backend.name() + " (" + variants[variant] +
          ") failed its known-answer test, so it was not used; run 'hashgrove crosscheck' to see "
          "where it goes wrong, and choose another with --backend");
    }
  }
}

}  // namespace hashgrove
