// Reads the GPU machine code, which needs no card.
#include <algorithm>
#include <iostream>
#include <sstream>

#include "tests/support/system.hpp"

namespace hashgrove::testing {
namespace {

struct Instruction {
  unsigned long address;
  std::string operation;  // without its modifiers
  std::string last_operand;
};

std::map<std::string, std::vector<Instruction>> disassemble(const std::string& listing) {
  std::map<std::string, std::vector<Instruction>> kernels;
  std::string architecture;
  std::string kernel;
  for (const std::string& line : lines_of(listing)) {
    std::istringstream stream(line.substr(0, line.find(';')));
    const Words words{std::istream_iterator<std::string>(stream), {}};
    if (words.size() == 3 && words[0] == "code") architecture = words[2];
    if (words.size() == 3 && words[0] == "Function")
      kernel = std::string(architecture).append(" ").append(words[2]);
    if (words.size() < 2 || !words[0].starts_with("/*") || !words[0].ends_with("*/")) continue;
    const std::string& operation = words[words[1].starts_with('@') ? 2 : 1];
    kernels[kernel].push_back({std::stoul(words[0].substr(2), nullptr, 16),
                               operation.substr(0, operation.find('.')), words.back()});
  }
  return kernels;
}

/// How often each operation occurs in the chain loop: the shortest loop that holds a compression.
std::map<std::string, unsigned> chain_loop(const std::vector<Instruction>& code) {
  std::map<std::string, unsigned> found;
  unsigned long shortest = ~0UL;
  for (const Instruction& branch : code) {
    if (branch.operation != "BRA") continue;
    const unsigned long start = std::stoul(branch.last_operand, nullptr, 16);
    if (start >= branch.address || branch.address - start >= shortest) continue;
    std::map<std::string, unsigned> counts;
    for (const Instruction& instruction : code) {
      if (instruction.address >= start && instruction.address <= branch.address)
        ++counts[instruction.operation];
    }
    if (counts["SHF"] < 500) continue;
    found = counts;
    shortest = branch.address - start;
  }
  return found;
}

TEST(GpuMachineCode, ChainLoopsTouchNoMemory) {
  const Outcome listing = Child({HASHGROVE_CUDA_BIN "/cuobjdump", "--dump-sass", HASHGROVE_CUDA_LIBRARY}, ".",
                                {{"NVDISASM_PATH", HASHGROVE_CUDA_BIN}})
                              .wait();
  ASSERT_EQ(listing.status, 0) << listing.err;

  unsigned loops = 0;
  for (const auto& [name, code] : disassemble(listing.out)) {
    const bool per_leaf = name.find("leaf_kernel") != std::string::npos;
    if (!per_leaf && name.find("chain_kernel") == std::string::npos) continue;
    std::map<std::string, unsigned> loop = chain_loop(code);
    ASSERT_FALSE(loop.empty()) << name;
    for (const char* operation : {"LDL", "STL", "LDG", "STG", "LD", "ST", "LDS", "STS", "CALL"}) {
      EXPECT_EQ(loop[operation], 0U) << operation << " in " << name;
    }
    // The waiting L-tree nodes are in local memory, outside the loop. So this reader does see such accesses.
    EXPECT_EQ(std::ranges::count(code, "STL", &Instruction::operation) > 0, per_leaf) << name;
    std::cout << name.substr(0, name.find(' ')) << (per_leaf ? " thread-per-leaf" : " thread-per-chain")
              << (name.find("Lj32E") != std::string::npos ? " n=32: " : " n=24: ")
              << loop["SHF"] + loop["LOP3"] + loop["IADD3"] + loop["PRMT"] + loop["LEA"]
              << " ALU instructions a chain step\n";
    ++loops;
  }
  EXPECT_GE(loops, 4U);
}

}  // namespace
}  // namespace hashgrove::testing
