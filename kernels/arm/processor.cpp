// What an AArch64 processor says of itself, through the kernel.
#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <string>

#include "kernels/arm/lanes.hpp"
#include "kernels/cpu/instruction_sets.hpp"
#include "kernels/cpu/share_dealer.hpp"

namespace hashgrove::kernels {

const std::vector<InstructionSet>& instruction_sets() {
  const auto has = [](unsigned long features) { return (getauxval(AT_HWCAP) & features) == features; };
  static const std::vector<InstructionSet> sets = {
      {"arm-sha2", "the SHA-2 instructions", has(HWCAP_SHA2), arm_sha2_kernels, true},
      {"arm-sha3", "the SHA-3 and SHA-512 instructions", has(HWCAP_SHA2 | HWCAP_SHA3 | HWCAP_SHA512),
       arm_sha3_kernels, true},
      {"neon", "", true, neon_kernels},
      {"portable", "", true, portable_kernels},
  };
  return sets;
}

const std::vector<Lyra2Path>& lyra2_paths() {
  static const std::vector<Lyra2Path> paths = {{"portable", portable_lyra2()}, {"neon", neon_lyra2()}};
  return paths;
}

// The register that tells is closed to programs. The first of a core's hardware threads stands for the core.
std::uint32_t core_of_own_cpu(int cpu) {
  auto core = static_cast<std::uint32_t>(cpu);
  const std::string path =
      "/sys/devices/system/cpu/cpu" + std::to_string(cpu) + "/topology/thread_siblings_list";
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return core;
  std::array<char, 16> siblings{};
  if (read(file, siblings.data(), siblings.size()) > 0)
    std::from_chars(siblings.begin(), siblings.end(), core);
  close(file);
  return core;
}

}  // namespace hashgrove::kernels
