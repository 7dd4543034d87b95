// What an x86-64 processor says of itself.
#include <cpuid.h>

#include "kernels/cpu/instruction_sets.hpp"
#include "kernels/cpu/share_dealer.hpp"
#include "kernels/x86/lanes.hpp"

namespace hashgrove::kernels {

const std::vector<InstructionSet>& instruction_sets() {
  // __builtin_cpu_supports also asks whether the operating system saves the wider registers.
  static const std::vector<InstructionSet> sets = {
      {"sha-ni", "the SHA extensions", __builtin_cpu_supports("sha") && __builtin_cpu_supports("sse4.1"),
       sha_ni_kernels, true},
      {"avx512", "AVX-512F", !!__builtin_cpu_supports("avx512f"), avx512_kernels},
      {"avx512x2", "AVX-512F", !!__builtin_cpu_supports("avx512f"), avx512x2_kernels},
      {"avx2", "AVX2", !!__builtin_cpu_supports("avx2"), avx2_kernels},
      {"portable", "", true, portable_kernels},
  };
  return sets;
}

const std::vector<Lyra2Path>& lyra2_paths() {
  static const std::vector<Lyra2Path> paths = [] {
    std::vector<Lyra2Path> found = {{"portable", portable_lyra2()}, {"sse2", sse2_lyra2()}};
    if (__builtin_cpu_supports("avx2")) found.push_back({"avx2", avx2_lyra2()});
    return found;
  }();
  return paths;
}

std::uint32_t core_of_own_cpu(int cpu) {
  constexpr unsigned topology_leaf = 0xb;
  unsigned thread_bits = 0;
  unsigned threads = 0;
  unsigned level = 0;
  unsigned apic_id = 0;
  const bool has_topology =
      __get_cpuid_count(topology_leaf, 0, &thread_bits, &threads, &level, &apic_id) != 0 && threads != 0;
  return has_topology ? apic_id >> thread_bits % 32 : static_cast<std::uint32_t>(cpu);
}

}  // namespace hashgrove::kernels
