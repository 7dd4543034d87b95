#include "host/keys/quorum.hpp"

#include <bit>

#include "host/keys/envelope.hpp"
#include "host/keys/private_state.hpp"
#include "host/keys/secret_sharing.hpp"
#include "tests/host/sealed_keys.hpp"

namespace hashgrove::testing {
namespace {

TEST(SecretSharing, EveryQuorumGivesTheSecretAndOneFewerDoesNot) {
  const Bytes secret = public_random(32);
  for (unsigned count = 2; count <= 7; ++count) {
    for (unsigned quorum = 2; quorum <= count; ++quorum) {
      const SecretBytes values = split_secret(secret, quorum, count);
      for (unsigned chosen = 1; chosen < 1U << count; ++chosen) {
        std::vector<SecretPoint> points;
        for (std::size_t i = 0; i < count; ++i) {
          if ((chosen >> i & 1) != 0)
            points.push_back({static_cast<std::uint8_t>(i + 1), ByteView(values).subspan(32 * i, 32)});
        }
        EXPECT_EQ(std::ranges::equal(combine_secret(points), secret), points.size() >= quorum)
            << count << " " << chosen;
      }
    }
  }
}

// Then two fragments of a quorum of three fit every secret alike.
TEST(SecretSharing, TwoOfThreeValuesTakeEveryPairForOneSecret) {
  const Bytes zeros(std::size_t{1} << 21);
  const SecretBytes values = split_secret(zeros, 3, 2);
  std::vector<bool> seen(std::size_t{1} << 16);
  for (std::size_t i = 0; i < zeros.size(); ++i) seen[values[i] * 256U + values[zeros.size() + i]] = true;
  EXPECT_EQ(std::ranges::count(seen, false), 0);
}

class Quorum : public SealedKeys {
 protected:
  Quorum() {
    while (officers.size() < 5) officers.push_back(Identity::generate());
    std::ranges::sort(officers, {}, &Identity::fingerprint);
  }

  v1::KeyRecord key_for(unsigned quorum) {
    std::vector<Recipient> recipients;
    std::ranges::transform(officers, std::back_inserter(recipients), &Identity::recipient);
    return parse_record(as_bytes(to_json_line(generate(Recipients(recipients, quorum))[0])));
  }

  PassedFragments passed(const std::string& name, const std::string& line) {
    write_text(scratch / name, line);
    return PassedFragments::load(scratch / name);
  }

  std::vector<Identity> officers;
};

TEST_F(Quorum, EachMOfNOpensAKeyAndNoFewerDo) {
  for (unsigned quorum = 2; quorum <= officers.size(); ++quorum) {
    const v1::KeyRecord record = key_for(quorum);
    const SecretBytes seed = open_key(record, {officers, {}, {}}).seed;
    for (unsigned chosen = 1; chosen < 1U << officers.size(); ++chosen) {
      std::vector<Identity> present;
      std::map<int, SecretBytes> fragments;
      for (int place = 0; place < record.recipients_size(); ++place) {
        if ((chosen >> place & 1) == 0) continue;
        const Identity& officer = present.emplace_back(officers.at(static_cast<std::size_t>(place)));
        fragments[place] = open_fragment(record, place, as_bytes(record.fragments(place).sealed()), officer);
      }
      if (present.size() >= quorum) {
        EXPECT_EQ(open_key(record, {present, {}, {}}).seed, seed);
        continue;
      }
      EXPECT_THAT([&] { open_key(record, {present, {}, {}}); }, throws<InputError>("Absent: "));
      // It is the mathematics that refuses, and not only the count.
      EXPECT_THAT([&] { unseal_with_fragments(record, fragments); }, throws<InputError>("does not open"));
      EXPECT_THROW(unseal(as_bytes(record.sealed()), present[0]), InputError);
    }
  }
}

TEST_F(Quorum, LoweringItInTheRecordOpensNothing) {
  v1::KeyRecord record = key_for(3);
  record.set_quorum(2);
  EXPECT_THAT([&] { open_key(parse_record(as_bytes(saved(record))), {{officers[0], officers[1]}, {}, {}}); },
              throws<InputError>("the record was altered"));
  record.set_quorum(0);
  EXPECT_THAT([&] { parse_record(as_bytes(saved(record))); }, throws<InputError>("does not fit its quorum"));
}

TEST_F(Quorum, AnOfficerCannotBeLedToPassOnTheFragmentOfAnotherKey) {
  v1::KeyRecord decoy = key_for(2);
  *decoy.mutable_fragments() = key_for(2).fragments();
  EXPECT_THAT([&] { pass_fragment(decoy, officers[0], identity.recipient()); },
              throws<InputError>("belongs to another key"));
}

TEST_F(Quorum, AnOfficerWhoPassesOnOtherBytesIsNamed) {
  const v1::KeyRecord record = key_for(2);
  const Recipient signer = identity.recipient();
  v1::PassedFragment forged;
  parse_stored_json(as_bytes(pass_fragment(record, officers[0], signer)), "fragment", 1, forged);
  forged.mutable_fragment()->set_sealed(as_text(seal({public_random(64)}, {&signer, 1})));
  std::vector files = {passed("liar", to_json_line(forged)),
                       passed("honest", pass_fragment(record, officers[1], signer))};
  EXPECT_THAT([&] { open_key(record, {{identity}, files, {}}); },
              throws<InputError>("liar' is wrong: it does not have the digest"));

  files.push_back(passed("third", pass_fragment(record, officers[4], signer)));
  Words warnings;
  const Opener opener({identity}, files, [&](const std::string& warning) { warnings.push_back(warning); });
  EXPECT_EQ(open_key(record, opener).seed, open_key(record, opener).seed);
  EXPECT_THAT(warnings, ::testing::ElementsAre(::testing::HasSubstr("liar' is wrong")));
}

}  // namespace
}  // namespace hashgrove::testing
