#include <algorithm>

#include "hashgrove/errors.hpp"
#include "host/base/wire.hpp"
#include "host/engine/backends.hpp"
#include "host/reference/tree.hpp"
#include "tests/kernels/backend_contract.hpp"
#include "tests/support/processor.hpp"
#include "tests/support/trees.hpp"

namespace hashgrove::testing {
namespace {

class Chains : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    try {
      chains = open_chain_backend(GetParam());
    } catch (const MachineError& error) {
      if (!may_be_unavailable(GetParam())) throw;
      GTEST_SKIP() << error.what();
    }
  }

  std::unique_ptr<ChainBackend> chains;
  Random random{11};
};

// The digits are all the least, all the greatest, and random, for keys that share the lanes.
TEST_P(Chains, RevealWhatTheReferenceDoesAndLeadToTheRootsOfTheTrees) {
  for (const TreeKind kind : kinds_with_fors()) {
    SCOPED_TRACE(kind_name(kind));
    const std::vector<TreeJob> jobs = random.jobs(3, 2);
    const std::vector<LeafRef> leaves = {{0, 0}, {1, 3}, {2, 2}};
    const auto greatest = static_cast<std::uint8_t>((1U << kind.digit_bits) - 1);
    std::vector<Bytes> digits = {Bytes(chain_count(kind), 0), Bytes(chain_count(kind), greatest),
                                 random.bytes(chain_count(kind))};
    for (std::uint8_t& digit : digits[2]) digit &= greatest;
    std::vector<OneTimeUse> uses;
    uses.reserve(leaves.size());
    for (const auto [job, leaf] : leaves)
      uses.push_back({&jobs[job], jobs[job].first_leaf + leaf, digits[job]});

    const Bytes values = chains->reveal(kind, uses);
    EXPECT_EQ(values, reference::make_chain_backend()->reveal(kind, uses));

    TreeNodes trees =
        open_backend("portable")
            ->trees({.kind = kind, .height = 2, .jobs = jobs, .lowest_level = 2, .paths = leaves});
    // At odd addresses, as in a signature.
    Bytes unaligned = {0};
    append(unaligned, {values});
    for (std::size_t i = 0; i < uses.size(); ++i)
      append(unaligned, {trees.path_sibling(i, 0), trees.path_sibling(i, 1)});
    FieldReader of_values(ByteView(unaligned).subspan(1));
    FieldReader of_paths(ByteView(unaligned).subspan(1 + values.size()));
    std::vector<Opening> openings;
    openings.reserve(uses.size());
    for (const OneTimeUse& use : uses)
      openings.push_back(
          {use, of_values.take(values.size() / 3), of_paths.take(std::size_t{2} * kind.node_bytes)});
    EXPECT_TRUE(std::ranges::equal(chains->roots(kind, openings), trees.row_bytes()));
  }
}

TEST_P(Chains, AnswerAnEmptyRequestAndRefuseMalformedOnes) {
  EXPECT_TRUE(chains->reveal(xmss_sha2_256, {}).empty() && chains->roots(xmss_sha2_256, {}).empty());
  const TreeJob job = random.jobs(1, 0)[0];
  const Bytes digits(67);
  const Bytes too_few(66);
  const Bytes too_large(67, 16);
  for (const OneTimeUse& use :
       {OneTimeUse{&job, 0, too_few}, {&job, 0, too_large}, {&job, 1U << job.tree_height, digits}})
    EXPECT_THROW(std::ignore = chains->reveal(xmss_sha2_256, {&use, 1}), std::invalid_argument);
  const Bytes values(std::size_t{67} * 32);
  for (const Opening& opening : {Opening{{&job, 0, digits}, digits, {}},
                                 {{&job, 0, digits}, values, digits},
                                 {{&job, 0, digits}, values, values}})
    EXPECT_THROW(std::ignore = chains->roots(xmss_sha2_256, {&opening, 1}), std::invalid_argument);
}

std::vector<std::string> chain_backend_names() {
  std::vector<std::string> names = {"cpu", "reference"};
  names.insert(names.end(), processor::backends.begin(), processor::backends.end());
  return names;
}

INSTANTIATE_TEST_SUITE_P(On, Chains, ::testing::ValuesIn(chain_backend_names()),
                         [](const auto& test) { return test_name(test.param); });

}  // namespace
}  // namespace hashgrove::testing
