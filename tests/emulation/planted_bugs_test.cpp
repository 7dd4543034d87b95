// A harness that finds nothing may simply be blind. These bugs must be found.
#include <cuda_runtime.h>

#include "host/reference/tree.hpp"
#include "kernels/cuda/cuda_backend.hpp"
#include "kernels/cuda/runtime.cuh"
#include "kernels/cuda/variants.hpp"
#include "tests/support/system.hpp"
#include "tests/support/trees.hpp"

#ifdef __SANITIZE_THREAD__
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const char* __tsan_default_options() { return "halt_on_error=1"; }
// OpenSSL is not instrumented, so the atomics that order its own tables are invisible.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const char* __tsan_default_suppressions() { return "called_from_lib:libcrypto.so"; }
#endif

namespace hashgrove::kernels {
namespace {

HG_KERNEL(1) void number_kernel(DeviceSpan<std::uint32_t> numbers) {
  numbers.data()[threadIdx.x] = threadIdx.x + 1;
}

class PlantedBugs : public ::testing::Test {
 protected:
  PlantedBugs() {
    emulation::settings() = {};
    GTEST_FLAG_SET(death_test_style, "threadsafe");
  }

  /// One leaf needs no Merkle level.
  static bool leaf_is_right(CudaVariant variant) {
    const std::vector<TreeJob> jobs = testing::Random(1).jobs(1, 0);
    return make_cuda_backend()->trees({.jobs = jobs, .variant = static_cast<std::size_t>(variant)}) ==
           reference::make_backend(1)->trees({.jobs = jobs});
  }

  static bool l_tree_is_right() { return leaf_is_right(CudaVariant::thread_per_chain); }
  static bool schedules_are_right() { return leaf_is_right(CudaVariant::shared_schedules); }

  static bool merkle_levels_are_right() {
    testing::Random random(2);
    const std::vector<TreeJob> jobs = random.jobs(1, 6);
    const Bytes row = random.bytes(std::size_t{32} << 6);
    const TreeRequest request{.height = 6, .jobs = jobs};
    return make_cuda_backend()->reduce(request, 0, row) ==
           reference::make_backend(1)->reduce(request, 0, row);
  }

  DeviceBuffer device;
  PinnedBuffer pinned;
  Stream stream;
};

#ifdef __SANITIZE_THREAD__
TEST_F(PlantedBugs, ThreadSanitizerFindsMissingBarriers) {
  emulation::settings() = {.order = emulation::Order::forward, .drop_barriers = true};
  EXPECT_DEATH(l_tree_is_right(), "data race");
  EXPECT_DEATH(merkle_levels_are_right(), "data race");
  // The writers go first. A whole leaf is more accesses than the sanitizer remembers of one thread.
  emulation::settings().order = emulation::Order::reverse;
  EXPECT_DEATH(schedules_are_right(), "data race");
}
#else
TEST_F(PlantedBugs, MissingBarriersGiveWrongNodes) {
  emulation::settings().drop_barriers = true;
  EXPECT_FALSE(l_tree_is_right());
  EXPECT_FALSE(schedules_are_right());
  EXPECT_FALSE(merkle_levels_are_right());
  emulation::settings().drop_barriers = false;
  EXPECT_TRUE(l_tree_is_right());
  EXPECT_TRUE(schedules_are_right());
  EXPECT_TRUE(merkle_levels_are_right());
}
#endif

#ifdef __SANITIZE_ADDRESS__
TEST_F(PlantedBugs, AddressSanitizerFindsAWritePastADeviceBuffer) {
  const auto too_short = device.hold<std::uint32_t>(block_threads - 1);
  EXPECT_DEATH((launch(stream, 1, number_kernel, too_short), stream.wait()), "heap-buffer-overflow");
}
#endif

TEST_F(PlantedBugs, AnEarlierAnswerDoesNotHideALaunchThatDidNothing) {
  const std::vector<TreeJob> jobs = testing::Random(3).jobs(1, 1);
  const TreeRequest request{.height = 1, .jobs = jobs};
  const auto backend = make_cuda_backend();
  // Leaves and Merkle level for four variants; chains, L-trees and Merkle level for the other.
  for (unsigned lost = 1; lost <= 11; ++lost) {
    ASSERT_TRUE(testing::agrees_with_reference(*backend, request));
    emulation::settings().lost_launch = lost;
    EXPECT_FALSE(testing::agrees_with_reference(*backend, request)) << "launch " << lost;
  }
}

TEST_F(PlantedBugs, ResultsAreNotThereBeforeTheWait) {
  const auto numbers = device.hold<std::uint32_t>(block_threads);
  const auto copy = pinned.hold<std::uint32_t>(block_threads);
  launch(stream, 1, number_kernel, numbers);
  stream.download(numbers, copy);
  EXPECT_NE(copy.back(), block_threads);
  stream.wait();
  EXPECT_EQ(copy.back(), block_threads);
}

TEST_F(PlantedBugs, ACopyFromUnpinnedMemoryOrPastABufferIsRefused) {
  const auto numbers = device.hold<std::uint32_t>(4);
  std::vector<std::uint32_t> unpinned(4);
  EXPECT_THROW(stream.upload(std::span(unpinned), numbers), MachineError);
  EXPECT_THROW(stream.upload(pinned.hold<std::uint32_t>(5), numbers), MachineError);
}

TEST_F(PlantedBugs, MemoryFreedWithoutWipingIsCounted) {
  const std::size_t before = emulation::allocations_freed_unwiped();
  void* memory = nullptr;
  ASSERT_EQ(cudaMalloc(&memory, 8), cudaSuccess);
  ASSERT_EQ(cudaFree(memory), cudaSuccess);
  EXPECT_EQ(emulation::allocations_freed_unwiped(), before + 1);
}

}  // namespace
}  // namespace hashgrove::kernels
