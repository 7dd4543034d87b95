#include "host/backends.hpp"

#include "kernels/cpu/cpu_backend.hpp"
#include "tests/kernels/backend_contract.hpp"
#include "tests/kernels/sixteen_lanes.hpp"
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
#ifndef __SANITIZE_ADDRESS__  // Instrumented, it takes minutes to compile.
  all.push_back({"sixteen_lanes", [](unsigned threads) {
                   return kernels::make_cpu_backend({"sixteen-lanes", "", true, sixteen_lane_kernels},
                                                    threads);
                 }});
#endif
  return all;
}

INSTANTIATE_TEST_SUITE_P(On, BackendContract, ::testing::ValuesIn(candidates()),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(On, SlowBackendContract, ::testing::ValuesIn(candidates()),
                         ::testing::PrintToStringParamName());

TEST(SlowTallKeys, OtherImplementationsKeysAreReproduced) {
  const std::vector<KnownKey> keys = read_known_keys(peer_answers_path());
  if (keys.empty()) GTEST_SKIP() << "there is no " << peer_answers_path();
  unsigned checked = 0;
  for (const KnownKey& key : keys) {
    const ParameterSet& set = find_parameter_set(key.params);
    if (set.tree_height() <= 10) continue;
    EXPECT_EQ(public_key_from({set.kind, open_backend("auto")}, set, key.seed), key.public_key) << key.params;
    ++checked;
  }
  EXPECT_GT(checked, 0U);
}

TEST(Backends, CpuStandsForAPathThatThisMachineHas) {
  const std::string name = open_backend("cpu")->name();
  EXPECT_THAT(name, ::testing::AnyOf("sha-ni", "avx512", "avx2", "portable"));
  EXPECT_EQ(open_backend(name)->name(), name);
}

TEST(Backends, TheOtherOneIsNeverTheFirst) {
  for (const std::string& name : backend_names()) {
    const BackendOffer offer = try_backend(name);
    EXPECT_EQ(offer.backend == nullptr, !offer.reason.empty());
    EXPECT_TRUE(!offer.backend || open_other_backend(*offer.backend)->name() != name);
  }
}

TEST(Backends, AnUnknownNameIsRefusedWithTheChoices) {
  EXPECT_THAT([] { open_backend("gpu"); }, throws<InputError>("choose auto, cpu, cuda, sha-ni"));
}

}  // namespace
}  // namespace hashgrove::testing
