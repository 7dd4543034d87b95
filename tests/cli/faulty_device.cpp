// Takes the place of the CUDA back end in a test build of the program. It passes its self-test, and from
// then on gets wrong the leaves whose index is FAULTY_LEAF, or all of them if that is not set.
#include <cstdlib>
#include <string>

#include "host/backends.hpp"
#include "kernels/cuda/cuda_backend.hpp"
#include "tests/support/faulty_backend.hpp"

namespace hashgrove::kernels {

std::unique_ptr<Backend> make_cuda_backend() {
  const char* chosen = secure_getenv("FAULTY_LEAF");
  const auto wrong_leaf = [chosen](unsigned /*call*/, const TreeJob& /*job*/, std::uint32_t leaf) {
    const bool in_self_test = leaf >= 1024;
    return !in_self_test && (chosen == nullptr || std::to_string(leaf) == chosen);
  };
  auto backend = std::make_unique<testing::FaultyBackend>(open_backend("cpu"),
                                                          testing::Fault{.wrong_leaf = wrong_leaf}, 1U << 22);
  backend->posing_as = "cuda";
  return backend;
}

}  // namespace hashgrove::kernels
