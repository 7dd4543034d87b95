// What the tests expect of the kind of processor that they are built for.
#pragma once

#include <array>

namespace hashgrove::testing::processor {

/// One that qemu emulates, and that lacks some instructions.
struct OldCpu {
  const char* name;
  const char* model;
  const char* backend;  // the one that it takes for little work
  const char* lacked_backend;
  const char* lacked_feature;
};

#ifdef __aarch64__
inline constexpr std::array backends = {"arm-sha2", "arm-sha3", "neon", "portable"};
inline constexpr std::array lyra2_paths = {"portable", "neon"};
inline constexpr const char* qemu = "qemu-aarch64";
inline constexpr std::array old_cpus = {
    OldCpu{"CortexA53", "cortex-a53", "arm-sha2", "arm-sha3", "the SHA-3 and SHA-512 instructions"},
    OldCpu{"NeoverseN1", "neoverse-n1", "arm-sha2", "arm-sha3", "the SHA-3 and SHA-512 instructions"}};
#else
inline constexpr std::array backends = {"sha-ni", "avx512", "avx512x2", "avx2", "portable"};
inline constexpr std::array lyra2_paths = {"portable", "sse2", "avx2"};
inline constexpr const char* qemu = "qemu-x86_64";
inline constexpr std::array old_cpus = {
    OldCpu{"Qemu64", "qemu64", "portable", "sha-ni", "the SHA extensions"},
    OldCpu{"Nehalem", "Nehalem", "portable", "avx512", "AVX-512F"}};
#endif

}  // namespace hashgrove::testing::processor
