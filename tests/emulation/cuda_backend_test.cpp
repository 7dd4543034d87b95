// The CUDA back end's own sources, run on the CPU: plain, and under each sanitizer.
#include "kernels/cuda/cuda_backend.hpp"

#include <cuda_runtime.h>

#include "host/reference/tree.hpp"
#include "kernels/cuda/variants.hpp"
#include "tests/kernels/backend_contract.hpp"
#include "tests/support/faulty_backend.hpp"
#include "tests/support/system.hpp"
#include "tests/support/trees.hpp"

namespace hashgrove::testing {
namespace {

using emulation::Order;

Candidate in_order(const std::string& name, Order order) {
  return {name, [order](unsigned /*threads*/) {
            emulation::settings() = {.order = order};
            return kernels::make_cuda_backend();
          }};
}

INSTANTIATE_TEST_SUITE_P(Emulated, BackendContract, ::testing::Values(in_order("shuffled", Order::shuffled)),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Emulated, ContractForEveryKind,
                         ::testing::Values(in_order("shuffled", Order::shuffled)),
                         ::testing::PrintToStringParamName());
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
// What the sanitizers find does not depend on the order.
INSTANTIATE_TEST_SUITE_P(EmulatedInTurn, BackendContract,
                         ::testing::Values(in_order("forward", Order::forward),
                                           in_order("reverse", Order::reverse)),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Emulated, SlowBackendContract,
                         ::testing::Values(in_order("shuffled", Order::shuffled)),
                         ::testing::PrintToStringParamName());
#endif

class EmulatedCuda : public ::testing::Test {
 protected:
  EmulatedCuda() { emulation::settings() = {}; }
};

#ifndef __SANITIZE_THREAD__  // It sees no race between blocks.
TEST_F(EmulatedCuda, LeavesSpanBlocksAndRunsOfChains) {
  // The emulated device takes these chains in runs of 512 leaves, and those of LMS in runs of 129.
  const std::vector<TreeJob> jobs = Random(5).jobs(131, 2);
  const auto backend = kernels::make_cuda_backend();
  for (const TreeKind kind : {xmss_sha2_256, TreeKind{SchemeId::lms, HashId::sha256, 32, 1},
                              TreeKind{SchemeId::slh_dsa, HashId::sha256, 32}})
    EXPECT_TRUE(agrees_with_reference(*backend, {.kind = kind, .height = 2, .jobs = jobs}));
}
#endif

TEST_F(EmulatedCuda, KeysShareSchedulesOnlyWhereTheirAddressesAgree) {
  std::vector<TreeJob> jobs = Random(11).jobs(41, 1);
  const TreeJob first = jobs[0];
  for (TreeJob& job : jobs)
    std::tie(job.layer, job.tree, job.first_leaf) = std::tuple(first.layer, first.tree, first.first_leaf);
  jobs[35].layer += 1;
  jobs[37].tree += std::uint64_t{1} << 32;
  jobs[39].first_leaf ^= 2;
  EXPECT_EQ(group_by_address(jobs, kernels::warp_threads).size(), 8U);

  TreeRequest request{.height = 1, .jobs = jobs};
  const TreeNodes expected = reference::make_backend(1)->trees(request);
  request.variant = static_cast<std::size_t>(kernels::CudaVariant::shared_schedules);
  EXPECT_TRUE(kernels::make_cuda_backend()->trees(request) == expected);
  request.kind.node_bytes = 24;
  EXPECT_THROW(kernels::make_cuda_backend()->trees(request), std::invalid_argument);
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST_F(EmulatedCuda, TheFirstLargeRequestOfAKindTimesItsVariants) {
  const auto backend = kernels::make_cuda_backend();
  const TreeKind kind{SchemeId::slh_dsa, HashId::sha256, 16};
  const std::vector<TreeJob> jobs = Random(12).jobs(83, 7);
  const TreeRequest request{.kind = kind, .height = 7, .jobs = jobs, .lowest_level = 7};
  const TreeNodes expected = reference::make_backend(1)->trees(request);
  // Leaves and Merkle levels, for the request and for two turns of two variants.
  for (const unsigned kernels : {10U, 2U}) {
    const unsigned before = emulation::kernels_queued_on(0);
    EXPECT_TRUE(backend->trees(request) == expected);
    EXPECT_EQ(emulation::kernels_queued_on(0) - before, kernels);
  }
}
#endif

TEST_F(EmulatedCuda, OneWorkspaceServesRequestsThatGrowAndShrink) {
  const auto backend = kernels::make_cuda_backend();
  Random random(6);
  for (const unsigned count : {1U, 5U, 2U, 9U, 1U}) {
    const std::vector<TreeJob> jobs = random.jobs(count, 1);
    const std::vector<LeafRef> paths(count, {count - 1, 1});
    EXPECT_TRUE(agrees_with_reference(
        *backend, {.kind = cheap_kinds[count % 4], .height = 1, .jobs = jobs, .paths = paths}));
  }
}

TEST_F(EmulatedCuda, ThePipelineRunsPiecesOfKeysOnTwoStreams) {
  const ParameterSet set = find_parameter_set("XMSSMT-SHA2_20/4_256");
  const std::uint64_t twelve_leaves = 12 * leaf_work(set.kind);
  const auto backend =
      std::make_shared<FaultyBackend>(kernels::make_cuda_backend(), Fault{}, twelve_leaves, 2);
  backend->posing_as = "cuda";
  const Engine engine(set.kind, backend);
  Delivered delivered;
  build_fixed_keys(engine, set, 3, delivered);
  EXPECT_EQ(delivered, keys_in_one_piece(*reference::make_backend(1), set, 3));
}

TEST_F(EmulatedCuda, NoSeedOutlivesItsLaunch) {
  const auto backend = kernels::make_cuda_backend();
  const std::vector<TreeJob> jobs = Random(7).jobs(3, 1);
  const TreeNodes nodes = backend->trees({.height = 1, .jobs = jobs});
  EXPECT_TRUE(emulation::any_allocation_holds(nodes.root(2)));
  for (const TreeJob& job : jobs) EXPECT_FALSE(emulation::any_allocation_holds({job.secret_seed, 8}));
}

TEST_F(EmulatedCuda, AnyFailingCallIsReportedAndLeavesNothingBehind) {
  const std::vector<TreeJob> jobs = Random(8).jobs(1, 1);
  const LeafRef path{0, 1};
  const TreeRequest request{.height = 1, .jobs = jobs, .paths = {&path, 1}};
  const TreeNodes expected = reference::make_backend(1)->trees(request);
  const std::size_t unwiped_before = emulation::allocations_freed_unwiped();

  unsigned call = 1;
  for (;; ++call) {
    const auto backend = kernels::make_cuda_backend();
    emulation::settings().failing_call = call;
    try {
      backend->trees(request);
      ASSERT_GT(emulation::settings().failing_call, 0U)
          << "the failure of call " << call << " went unnoticed";
      break;
    } catch (const MachineError& error) {
      EXPECT_THAT(error.what(), ::testing::HasSubstr("CUDA failed while"));
    }
    EXPECT_EQ(emulation::live_allocations(), 0U);
    EXPECT_TRUE(backend->trees(request) == expected);
  }
  EXPECT_GT(call, 15U);
  EXPECT_EQ(emulation::allocations_freed_unwiped(), unwiped_before);
}

TEST_F(EmulatedCuda, SaysWhyThereIsNoGpuToUse) {
  const auto open = [] { kernels::make_cuda_backend(); };
  emulation::settings() = {.device_count_status = cudaErrorInsufficientDriver};
  EXPECT_THAT(open, throws<MachineError>("no NVIDIA driver"));
  emulation::settings() = {.device_count_status = cudaErrorNoDevice};
  EXPECT_THAT(open, throws<MachineError>("CUDA_VISIBLE_DEVICES"));
  emulation::settings() = {.kernel_status = cudaErrorNoKernelImageForDevice};
  EXPECT_THAT(open, throws<MachineError>("has no code for"));
}

}  // namespace
}  // namespace hashgrove::testing
