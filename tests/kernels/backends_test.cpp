#include "host/engine/backends.hpp"

#include "kernels/cpu/cpu_backend.hpp"
#include "tests/kernels/backend_contract.hpp"
#include "tests/support/processor.hpp"
#include "tests/support/system.hpp"
#include "tests/support/trees.hpp"

namespace hashgrove::testing {
namespace {

std::vector<Candidate> candidates() {
  std::vector<Candidate> all;
  for (const std::string& name : backend_names()) {
    all.push_back(
        {test_name(name), [name](unsigned threads) { return open_backend(name, {.threads = threads}); }});
  }
  return all;
}

INSTANTIATE_TEST_SUITE_P(On, BackendContract, ::testing::ValuesIn(candidates()),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(On, SlowBackendContract, ::testing::ValuesIn(candidates()),
                         ::testing::PrintToStringParamName());

INSTANTIATE_TEST_SUITE_P(On, ContractForEveryKind, ::testing::ValuesIn(candidates()),
                         ::testing::PrintToStringParamName());

TEST(Backends, CpuStandsForAPathThatThisMachineHas) {
  const std::string name = open_backend("cpu")->name();
  EXPECT_THAT(name, ::testing::AnyOfArray(processor::backends));
  EXPECT_EQ(open_backend(name)->name(), name);
}

TEST(Backends, TheOtherOneIsNeverTheFirst) {
  for (const std::string& name : backend_names()) {
    const BackendOffer offer = try_backend(name);
    EXPECT_EQ(offer.backend == nullptr, !offer.reason.empty());
    EXPECT_TRUE(!offer.backend || open_other_backend(*offer.backend)->name() != name);
  }
}

TEST(Backends, TheOtherOneRunsOtherCodeWhenTheSha256UnitHasNoneOfItsOwn) {
  const std::string unit = processor::backends.front();
  const TreeKind shake{SchemeId::xmss, HashId::shake256, 32};
  const auto [name, borrower, reason] = try_backend(unit);
  if (!borrower) GTEST_SKIP() << reason;
  EXPECT_NE(open_other_cpu_backend(*borrower, {.fastest_for = shake})->name(), "portable");
  EXPECT_NE(open_other_cpu_backend(*open_backend("portable"), {.fastest_for = shake})->name(), unit);
  EXPECT_NE(open_backend("cpu", {.fastest_for = shake})->name(), unit);
}

TEST(Backends, AnUnknownNameIsRefusedWithTheChoices) {
  EXPECT_THAT([] { open_backend("gpu"); }, throws<InputError>("choose auto, cpu, cuda, "));
}

}  // namespace
}  // namespace hashgrove::testing
