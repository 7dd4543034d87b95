#include "host/params.hpp"

#include <set>

#include "host/util/text.hpp"
#include "kernels/errors.hpp"
#include "tests/support/system.hpp"
#include "tests/support/trees.hpp"

namespace hashgrove::testing {
namespace {

TEST(ParameterSets, AreTheTwentyTwoOnSha256EachWithItsOwnNumber) {
  std::set<std::pair<Family, std::uint32_t>> numbers;
  for (const ParameterSet& set : parameter_sets()) {
    numbers.emplace(set.family, set.number);
    EXPECT_EQ(&find_parameter_set(set.name), &set);
    EXPECT_LE(set.tree_height(), 20U);
  }
  EXPECT_EQ(numbers.size(), 22U);
}

// No known answer covers most of these.
TEST(ParameterSets, TheTallOnesHaveTheStandardsNumbers) {
  const std::map<std::string, std::uint32_t> numbers = {
      {"XMSS-SHA2_20_256", 0x03},     {"XMSS-SHA2_16_192", 0x0e},     {"XMSS-SHA2_20_192", 0x0f},
      {"XMSSMT-SHA2_40/2_256", 0x03}, {"XMSSMT-SHA2_60/3_256", 0x06}, {"XMSSMT-SHA2_40/2_192", 0x23},
      {"XMSSMT-SHA2_60/3_192", 0x26}};
  for (const auto& [name, number] : numbers) EXPECT_EQ(find_parameter_set(name).number, number) << name;
}

TEST(ParameterSets, HaveTheStandardsSignatureSizes) {
  const std::map<std::string, std::size_t> sizes = {{"XMSS-SHA2_10_256", 2500},
                                                    {"XMSS-SHA2_20_256", 2820},
                                                    {"XMSSMT-SHA2_20/2_256", 4963},
                                                    {"XMSSMT-SHA2_60/12_256", 27688}};
  for (const auto& [name, size] : sizes) EXPECT_EQ(find_parameter_set(name).signature_bytes(), size) << name;
}

TEST(ParameterSets, AreFoundInAnyCaseAndATypoGetsTheNearest) {
  EXPECT_EQ(find_parameter_set(" xmssmt-sha2_40/4_192 ").name, "XMSSMT-SHA2_40/4_192");
  const std::map<std::string, std::string> nearest = {{"XMSS-SHA2_10_265", "XMSS-SHA2_10_256"},
                                                      {"XMSS-SHA2_20/2_256", "XMSSMT-SHA2_20/2_256"},
                                                      {"XMSS_SHA256_16_192", "XMSS-SHA2_16_192"},
                                                      {"XMSSMT-SHA2_60_12_256", "XMSSMT-SHA2_60/12_256"}};
  for (const auto& [typo, name] : nearest)
    EXPECT_THAT([&] { find_parameter_set(typo); }, throws<InputError>("nearest is " + name));
}

TEST(PublicKeys, AreWrittenAsRfc9802Says) {
  const std::map<std::string, std::string> headers = {
      {"XMSS-SHA2_10_256", "3053300a06082b06010505070622034500"},
      {"XMSSMT-SHA2_20/2_256", "3053300a06082b06010505070623034500"},
      {"XMSS-SHA2_10_192", "3043300a06082b06010505070622033500"}};
  const Scratch scratch;
  for (const auto& [name, header] : headers) {
    const ParameterSet& set = find_parameter_set(name);
    const Bytes key = set.public_key(fixed_seed(set, 0), Random(1).bytes(set.node_bytes()));
    write_text(scratch / "pem", public_key_pem(set, key));
    EXPECT_THAT(read_text(scratch / "pem"), ::testing::StartsWith("-----BEGIN PUBLIC KEY-----\n"));
    ASSERT_EQ(
        run_program({HASHGROVE_OPENSSL, "asn1parse", "-in", "pem", "-out", "der"}, scratch.path()).status, 0);
    EXPECT_EQ(to_hex(as_bytes(read_text(scratch / "der"))), header + to_hex(key));
  }
}

}  // namespace
}  // namespace hashgrove::testing
