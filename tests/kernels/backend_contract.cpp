#include "tests/kernels/backend_contract.hpp"

#include <algorithm>
#include <future>

#include "host/checking/self_test.hpp"
#include "host/reference/tree.hpp"
#include "host/util/text.hpp"
#include "tests/support/trees.hpp"

namespace hashgrove::testing {
namespace {

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(SlowBackendContract);

TEST_P(BackendContract, PassesItsSelfTest) {
  for (const TreeKind kind : all_kinds) EXPECT_NO_THROW(self_test(*backend, kind));
}

TEST_P(BackendContract, AgreesWithTheReferenceForOddBatchesOffsetsAndThreadCounts) {
  Random random(1);
  const std::vector<std::pair<unsigned, unsigned>> jobs_and_heights = {{1, 0}, {3, 0}, {17, 0}, {5, 1},
                                                                       {7, 2}, {3, 3}, {1, 5}};
  for (const TreeKind kind : all_kinds) {
    for (const auto& [count, height] : jobs_and_heights) {
      const std::vector<TreeJob> jobs = random.jobs(count, height);
      std::vector<LeafRef> paths(random.below(4));
      for (LeafRef& path : paths) path = {random.below(count), random.below(1U << height)};
      const unsigned threads = 1 + random.below(5);
      const TreeRequest request{.kind = kind,
                                .height = height,
                                .jobs = jobs,
                                .lowest_level = random.below(height + 1),
                                .paths = paths};
      EXPECT_TRUE(agrees_with_reference(*GetParam().open(threads), request)) << threads << " threads";
    }
  }
}

TEST_P(BackendContract, ReducesAnyRowAsTheReferenceDoes) {
  Random random(2);
  struct Shape {
    unsigned jobs, level, levels_above;
  };
  // Past 8 levels the CUDA cascade takes a second launch; 301 pairs end in a part-filled block.
  for (const Shape shape : {Shape{1, 0, 0}, {301, 0, 1}, {5, 3, 4}, {3, 0, 8}, {3, 2, 9}, {1, 9, 11}}) {
    for (const TreeKind kind : all_kinds) {
      const unsigned height = shape.level + shape.levels_above;
      const std::vector<TreeJob> jobs = random.jobs(shape.jobs, height);
      const TreeRequest request{.kind = kind, .height = height, .jobs = jobs, .lowest_level = shape.level};
      const Bytes row =
          random.bytes(std::size_t{request.forest().row_size(shape.level)} * traits_of(kind).node_bytes);
      EXPECT_TRUE(backend->reduce(request, shape.level, row) ==
                  reference::make_backend(1)->reduce(request, shape.level, row))
          << shape.jobs << " jobs from level " << shape.level << " to " << height;
    }
  }
}

TEST_P(BackendContract, SubtreesJoinIntoTheWholeTree) {
  const std::vector<TreeJob> whole = Random(3).jobs(1, 4);
  std::vector<TreeJob> quarters(4, whole[0]);
  for (std::uint32_t i = 0; i < 4; ++i) quarters[i].first_leaf += 4 * i;
  const TreeKind kind = TreeKind::xmss_sha2_192;

  TreeNodes roots = backend->trees({.kind = kind, .height = 2, .jobs = quarters, .lowest_level = 2});
  const TreeRequest top{.kind = kind, .height = 4, .jobs = whole, .lowest_level = 2};
  EXPECT_TRUE(backend->reduce(top, 2, roots.row_bytes()) == backend->trees(top));
}

TEST_P(BackendContract, ServesSeveralCallersAtOnce) {
  std::vector<std::future<::testing::AssertionResult>> callers;
  callers.reserve(3);
  for (unsigned caller = 0; caller < 3; ++caller) {
    callers.push_back(std::async(std::launch::async, [this, caller] {
      const std::vector<TreeJob> jobs = Random(caller).jobs(1 + caller, 2);
      const LeafRef path{caller, 3};
      return agrees_with_reference(
          *backend, {.kind = all_kinds[caller % 2], .height = 2, .jobs = jobs, .paths = {&path, 1}});
    }));
  }
  for (auto& caller : callers) EXPECT_TRUE(caller.get());
}

TEST_P(BackendContract, AnswersAnEmptyRequestAndRefusesMalformedOnes) {
  EXPECT_TRUE(backend->trees({.height = 3}).row_bytes().empty());

  std::vector<TreeJob> jobs = Random(4).jobs(1, 20);
  const LeafRef outside{0, 8};
  const Bytes row(64);
  EXPECT_THROW(backend->trees({.height = 3, .jobs = jobs, .lowest_level = 4}), std::invalid_argument);
  EXPECT_THROW(backend->trees({.height = 3, .jobs = jobs, .paths = {&outside, 1}}), std::invalid_argument);
  EXPECT_THROW(backend->trees({.height = 3, .jobs = jobs, .variant = 9}), std::invalid_argument);
  EXPECT_THROW(backend->trees({.height = 23, .jobs = jobs}), std::invalid_argument);
  EXPECT_THROW(backend->reduce({.height = 3, .jobs = jobs, .lowest_level = 1}, 1, row),
               std::invalid_argument);
  EXPECT_THROW(backend->reduce({.height = 3, .jobs = jobs, .lowest_level = 1}, 2, row),
               std::invalid_argument);
  jobs[0].first_leaf = 4;
  EXPECT_THROW(backend->trees({.height = 3, .jobs = jobs}), std::invalid_argument);
}

void expect_keys_up_to_height_10(Backend& backend, const std::vector<KnownKey>& keys) {
  unsigned checked = 0;
  for (const KnownKey& key : keys) {
    const ParameterSet& set = find_parameter_set(key.params);
    if (set.tree_height() > 10) continue;
    TreeJob job{};
    set.prepare_job(key.seed, 0, job);
    for (std::size_t variant = 0; variant < backend.variants().size(); ++variant) {
      const TreeNodes nodes = backend.trees(
          {.kind = set.kind, .height = set.tree_height(), .jobs = {&job, 1}, .variant = variant});
      EXPECT_EQ(to_hex(set.public_key(key.seed, nodes.root(0))), to_hex(key.public_key))
          << key.params << ", " << backend.variants()[variant];
    }
    ++checked;
  }
  EXPECT_GE(checked, 4U);
}

TEST_P(SlowBackendContract, ReproducesTheProjectsKnownKeys) {
  expect_keys_up_to_height_10(*backend, read_known_keys(own_answers_path()));
}

TEST_P(SlowBackendContract, ReproducesOtherImplementationsKeysUpToHeight10) {
  const std::vector<KnownKey> keys = read_known_keys(peer_answers_path());
  if (keys.empty()) GTEST_SKIP() << "there is no " << peer_answers_path();
  expect_keys_up_to_height_10(*backend, keys);
}

}  // namespace
}  // namespace hashgrove::testing
