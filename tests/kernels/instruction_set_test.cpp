#include <ranges>

#include "tests/support/processor.hpp"
#include "tests/support/system.hpp"

namespace hashgrove::testing {
namespace {

// A shared inline function compiled with newer instructions could be linked in for older CPUs too.
TEST(InstructionSets, EachObjectFileSharesOnlyItsTable) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizers add symbols of their own";
#endif
  unsigned objects = 0;
  for (const auto object : std::views::split(std::string_view(paths::lane_objects), '|')) {
    const Outcome symbols = run_program(
        {paths::nm, "--extern-only", "--defined-only", "--demangle", {object.begin(), object.end()}});
    Words code = lines_of(symbols.out);
    std::erase_if(code, [](const std::string& line) {
      return line.find(" T ") == std::string::npos && line.find(" W ") == std::string::npos;
    });
    EXPECT_THAT(code,
                ::testing::ElementsAre(::testing::AnyOf(::testing::EndsWith("_kernels(hashgrove::TreeKind)"),
                                                        ::testing::EndsWith("_lyra2()"))));
    ++objects;
  }
  EXPECT_EQ(objects, processor::backends.size() + processor::lyra2_paths.size() + 1) << "and one_lane.cpp";
}

}  // namespace
}  // namespace hashgrove::testing
