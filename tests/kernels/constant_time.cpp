// Runs under valgrind. Secret seeds are marked as undefined memory, so that memcheck reports any branch or
// address that depends on one. Valgrind's CPU has neither AVX-512 nor the SHA extensions.
#include <memcheck.h>

#include <algorithm>
#include <iostream>
#include <vector>

#include "host/base/openssl.hpp"
#include "host/engine/backends.hpp"
#include "host/keys/secret_sharing.hpp"
#include "host/schemes/params.hpp"
#include "kernels/secret.hpp"

namespace hashgrove::testing {
namespace {

unsigned errors_so_far() { return VALGRIND_COUNT_ERRORS; }

SecretBytes marked_seed(const ParameterSet& set) {
  SecretBytes seed(set.seed_bytes());
  fill_with_secret_random(seed);
  VALGRIND_MAKE_MEM_UNDEFINED(seed.data(), seed.size() - set.layout.public_seed_bytes);
  return seed;
}

/// Unless the mark reaches the result, a clean run shows nothing.
bool carries_the_mark(ByteView bytes) {
  std::vector<std::uint8_t> undefined_bits(bytes.size());
  return VALGRIND_GET_VBITS(bytes.data(), undefined_bits.data(), bytes.size()) == 1 &&
         std::ranges::any_of(undefined_bits, [](std::uint8_t bits) { return bits != 0; });
}

/// With enough keys to go abreast, and one over for the plain kernel.
bool builds_trees_blindly(Backend& backend, const ParameterSet& set) {
  const unsigned abreast = backend.keys_abreast(set.kind);
  SecretVector<TreeJob> jobs(abreast == 1 ? 1 : abreast + 1);
  const unsigned before = errors_so_far();
  for (TreeJob& job : jobs) set.prepare_job(marked_seed(set), 0, job);
  const TreeNodes nodes = backend.trees({.kind = set.kind, .height = 1, .jobs = jobs});
  const bool fors_is_marked =
      set.fors.trees == 0 ||
      carries_the_mark(
          backend.trees({.kind = set.fors.kind, .height = 2, .jobs = jobs, .lowest_level = 2}).root(0));
  return errors_so_far() == before && carries_the_mark(nodes.root(0)) && fors_is_marked;
}

bool shares_secrets_blindly() {
  const SecretBytes secret = marked_seed(parameter_sets().front());
  const unsigned before = errors_so_far();
  const SecretBytes values = split_secret(secret, 2, 2);
  const std::array points = {SecretPoint{1, ByteView(values).first(secret.size())},
                             SecretPoint{2, ByteView(values).last(secret.size())}};
  const SecretBytes again = combine_secret(points);
  return errors_so_far() == before && carries_the_mark(again);
}

bool notices_a_planted_branch() {
  const SecretBytes seed = marked_seed(parameter_sets().front());
  const unsigned before = errors_so_far();
  std::cerr << "The next report is planted.\n";
  if (seed[0] % 2 == 0) std::cerr << std::flush;
  return errors_so_far() > before;
}

int check_constant_time() {
  unsigned failures = shares_secrets_blindly() ? 0 : 1;
  for (const std::string& name : backend_names()) {
    const BackendOffer offer = name == "cuda" ? BackendOffer{} : try_backend(name, {.threads = 1});
    std::cout << name << (offer.backend ? "\n" : ": not under valgrind\n");
    bool must_run = name == "portable" || name == "reference" || name == "neon";
#ifdef __x86_64__
    must_run = must_run || (name == "avx2" && !!__builtin_cpu_supports("avx2"));
#endif
    if (must_run && !offer.backend) ++failures;
    for (const TreeKind kind : offer.backend ? tree_kinds() : std::vector<TreeKind>()) {
      if (builds_trees_blindly(*offer.backend, smallest_set(kind))) continue;
      std::cout << "  FAILED: " << smallest_set(kind).name << '\n';
      ++failures;
    }
  }
  return notices_a_planted_branch() && failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace hashgrove::testing

int main() try {
  hashgrove::set_up_openssl();
  return hashgrove::testing::check_constant_time();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
