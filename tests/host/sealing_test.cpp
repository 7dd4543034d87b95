#include <set>

#include "host/engine/launch.hpp"
#include "host/keys/envelope.hpp"
#include "host/keys/plain_ecdh.hpp"
#include "host/keys/rebuild.hpp"
#include "tests/host/sealed_keys.hpp"
#include "tests/support/trees.hpp"

namespace hashgrove::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Sealing : public SealedKeys {
 protected:
  [[nodiscard]] auto opening(const v1::KeyRecord& record) const {
    return [this, text = saved(record)] { open_key(parse_record(as_bytes(text)), identity); };
  }

  /// `record` with its private state changed, and sealed again.
  v1::KeyRecord resealed(v1::KeyRecord record, const std::function<void(OpenedKey&)>& change) {
    OpenedKey key = open_key(record, identity);
    change(key);
    record.set_end_index(key.rest.end_index());
    record.set_sealed(seal_copy(key.seed, key.rest, to_identity).sealed());
    return record;
  }
};

TEST_F(Sealing, EveryRecipientOpensTheStateHereAndWithStockOpenssl) {
  const std::map<std::string, std::string> kinds = {{"kem1024", "ML-KEM-1024"},
                                                    {"kem1024b", "ML-KEM-1024"},
                                                    {"kem768", "ML-KEM-768"},
                                                    {"kem512", "ML-KEM-512"},
                                                    {"rsa", rsa},
                                                    {"rsa_b", rsa},
                                                    {"p384", p384},
                                                    {"p384b", p384},
                                                    {"p256", "EC -pkeyopt ec_paramgen_curve:P-256"}};
  Words paths;
  for (const auto& [name, algorithm] : kinds) paths.push_back(make_identity(name, algorithm));
  const v1::KeyRecord record = generate(load_recipients({paths.begin(), paths.end()}, {})[0])[0];
  write_text(scratch / "sealed", record.sealed());

  for (const auto& [name, algorithm] : kinds) {
    const OpenedKey key = open_key(record, Identity::load(scratch / name));
    v1::PrivateState state;
    ASSERT_TRUE(state.ParseFromString(openssl("cms -decrypt -binary -inform DER -in sealed -inkey " + name)))
        << name;
    EXPECT_EQ(state.seed(), as_text(key.seed)) << name;
    EXPECT_EQ(as_text(public_key_from(engine, set, as_bytes(state.seed()))), record.public_key());
  }
  const std::string structure = openssl("asn1parse -inform DER -in sealed");
  for (const char* part : {"authEnvelopedData", "aes-256-gcm", "rsaesOaep", "sha256kdf", "id-aes256-wrap"}) {
    EXPECT_THAT(structure, HasSubstr(part));
  }
  for (const char* part : {"sha1", "aes128", "rsaEncryption"}) EXPECT_THAT(structure, Not(HasSubstr(part)));
}

TEST_F(Sealing, ACertificateHolderFindsItsEntry) {
  for (const char* algorithm : {rsa, p384}) {
    make_identity("key", algorithm);
    openssl("req -x509 -key key -subj /CN=test -out cert");
    const v1::KeyRecord record = generate(load_recipients({scratch / "cert"}, {})[0])[0];
    write_text(scratch / "sealed", record.sealed());
    EXPECT_THAT(openssl("cms -decrypt -binary -inform DER -in sealed -recip cert -inkey key"),
                HasSubstr(record.public_key()));
    EXPECT_EQ(open_key(record, Identity::load(scratch / "key")).rest.id(), "id-0");
  }
}

TEST_F(Sealing, TheStateHoldsFreshSeedsTheWholeIndexRangeAndTheCache) {
  std::set<std::string> seed_parts;
  for (const v1::KeyRecord& record : generate(to_identity, 20)) {
    const OpenedKey key = open_key(record, identity);
    for (std::size_t part = 0; part < 3; ++part) seed_parts.emplace(as_text(key.seed).substr(32 * part, 32));
    EXPECT_EQ(key.rest.first_index(), 0U);
    EXPECT_EQ(key.rest.end_index(), 1U << 20);
    TreeJob job{};
    set.prepare_job(key.seed, 0, job);
    const TreeNodes nodes = engine.backend().trees({.kind = set.kind, .height = 5, .jobs = {&job, 1}});
    EXPECT_EQ(key.rest.cache().level(), 2U);
    EXPECT_EQ(key.rest.cache().nodes(), as_text(nodes.row(0, 2)));
  }
  EXPECT_EQ(seed_parts.size(), 60U);
}

TEST_F(Sealing, AWrongIdentityIsCalledThatAndNotDamage) {
  v1::KeyRecord record = generate(Recipients(Identity::generate().recipient()))[0];
  EXPECT_THAT(opening(record), throws<InputError>("not sealed to the identity"));
  record.set_recipients(0, identity.fingerprint());
  EXPECT_THAT(opening(record), throws<InputError>("sealed to another"));
}

TEST_F(Sealing, NoChangedByteOfAnEnvelopeOpensAsAnotherState) {
  const Bytes envelope = seal({as_bytes("the "), as_bytes("state")}, to_identity.all());
  std::size_t refused = 0;
  for (std::size_t at = 0; at < envelope.size(); ++at) {
    Bytes changed = envelope;
    changed[at] ^= static_cast<std::uint8_t>(1 << at % 8);
    try {
      EXPECT_EQ(as_text(unseal(changed, identity)), "the state") << at;
      EXPECT_LT(at, envelope.size() - 16) << "the tag was not checked";
    } catch (const InputError&) {
      ++refused;
    }
  }
  // The rest are in labels that nothing authenticates. The record's checksum covers those.
  EXPECT_GT(refused, envelope.size() * 95 / 100);
}

TEST_F(Sealing, WeakerEnvelopesAreRefusedThoughOpensslOpensThem) {
  make_identity("key", rsa);
  openssl("req -x509 -key key -subj /CN=test -out cert");
  write_text(scratch / "plain", "the state");
  const Identity owner = Identity::load(scratch / "key");
  const auto envelope = [&](const std::string& options) {
    return openssl("cms -encrypt -binary -outform DER -in plain -recip cert " + options);
  };
  const auto expect_refused = [&](const std::string& der, const std::string& cause) {
    write_text(scratch / "weak", der);
    EXPECT_EQ(openssl("cms -decrypt -binary -inform DER -in weak -inkey key"), "the state");
    EXPECT_THAT([&] { unseal(as_bytes(der), owner); }, throws<InputError>(cause));
  };
  const std::string oaep = " -keyopt rsa_padding_mode:oaep";
  expect_refused(envelope("-aes-256-cbc" + oaep), "not AuthEnvelopedData");
  expect_refused(envelope("-aes-128-gcm" + oaep), "not AES-256-GCM");
  expect_refused(envelope("-aes-256-gcm"), "RSA without OAEP");

  std::string der = envelope("-aes-256-gcm" + oaep);
  EXPECT_EQ(as_text(unseal(as_bytes(der), owner)), "the state");
  // Cuts the tag to 12 bytes, and mends its length and the three two-byte lengths around it.
  der.resize(der.size() - 4);
  der[der.size() - 13] = 12;
  for (const std::size_t at : {2U, 19U, 23U}) {
    const unsigned length =
        static_cast<std::uint8_t>(der[at]) * 256U + static_cast<std::uint8_t>(der[at + 1]) - 4;
    der.replace(at, 2, {static_cast<char>(length >> 8), static_cast<char>(length)});
  }
  expect_refused(der, "tag is not 16 bytes");
}

TEST_F(Sealing, ACutOrExtendedEnvelopeIsRefused) {
  const Bytes envelope = seal({as_bytes("the state")}, to_identity.all());
  for (std::size_t size = 0; size < envelope.size(); ++size) {
    EXPECT_THROW(require_sound_envelope(ByteView(envelope).first(size)), InputError) << size;
  }
  Bytes longer = envelope;
  longer.push_back(0);
  EXPECT_THROW(require_sound_envelope(longer), InputError);
}

TEST_F(Sealing, AnOutsideThatDisagreesWithTheInsideIsRefused) {
  const std::vector<v1::KeyRecord> records = generate(to_identity, 2);
  v1::KeyRecord record = records[0];
  record.set_id("another");
  EXPECT_THAT(opening(record), throws<InputError>("disagrees with its sealed state about the id"));
  record = records[0];
  record.set_public_key(records[1].public_key());
  EXPECT_THAT(opening(record), throws<InputError>("about the public key"));
  record = records[0];
  record.set_first_index(5);
  EXPECT_THAT(opening(record), throws<InputError>("about the index range"));
  record = records[0];
  record.set_params("XMSS-SHA2_16_256");  // It has the same number, in the other family.
  EXPECT_THAT(opening(record), throws<InputError>("about the parameter set"));
}

TEST_F(Sealing, AnInsideThatDisagreesWithItselfIsRefused) {
  const v1::KeyRecord record = generate(to_identity)[0];
  const std::vector<std::pair<std::function<void(OpenedKey&)>, std::string>> changes = {
      {[](OpenedKey& key) { key.seed.back() ^= 1; }, "public seed"},
      {[](OpenedKey& key) { key.seed.pop_back(); }, "size of the seed"},
      {[](OpenedKey& key) { key.rest.set_seed("a second seed"); }, "not a PrivateState"},
      {[](OpenedKey& key) { key.rest.set_format(2); }, "format"},
      {[](OpenedKey& key) { key.rest.mutable_unknown_fields()->AddVarint(99, 1); }, "does not know"},
      {[](OpenedKey& key) { key.rest.set_end_index(key.rest.end_index() + 1); }, "index range"},
      {[](OpenedKey& key) { key.rest.mutable_cache()->set_level(77); }, "tree cache"},
      {[](OpenedKey& key) { key.rest.mutable_cache()->mutable_nodes()->pop_back(); }, "tree cache"}};
  for (const auto& [change, cause] : changes)
    EXPECT_THAT(opening(resealed(record, change)), throws<InputError>(cause));
}

TEST_F(Sealing, RebuildingFindsAWrongSecretSeedOrCache) {
  const v1::KeyRecord record = generate(to_identity)[0];
  std::vector<OpenedKey> keys(4, open_key(record, identity));
  keys[1].seed[0] ^= 1;
  keys[2].rest.mutable_cache()->mutable_nodes()->back() ^= 1;
  keys[3].rest.mutable_cache()->set_level(5);  // another row, but a right one
  keys[3].rest.mutable_cache()->set_nodes(as_text(set.root_of(as_bytes(record.public_key()))));
  EXPECT_THAT(rebuild_keys(engine, set, keys),
              ::testing::ElementsAre("", HasSubstr("another public key"), HasSubstr("tree cache"), ""));
}

TEST_F(Sealing, APieceThatChangedWhileItWaitedIsNotJoined) {
  set = find_parameter_set("LMS_SHA256_H15_W1");
  const Engine cpu(set.kind, open_backend("cpu"));
  LaunchRunner runner(set, cpu, set.default_cache_level());
  Planner planner(set, runner.tiling(), 1, fresh_seed);
  std::vector<Piece> pieces;
  while (!planner.done()) std::ranges::move(planner.next_launch(), std::back_inserter(pieces));
  const auto run = [&](std::vector<Piece> some) {
    const LaunchTask task = runner.task(std::move(some), [](const std::vector<BuiltKey>&) {});
    task.compute();
    task.check();
  };
  run({pieces.begin(), pieces.end() - 1});
  pieces[0].key->row[5] ^= 1;
  EXPECT_THAT([&] { run({pieces.back()}); }, throws<MismatchError>("changed in memory"));
}

TEST_F(Sealing, ARootOrACacheThatChangedAfterTheBuildsWereComparedIsNotReleased) {
  const auto seal_with_a_flip = [&](std::span<const BuiltKey> keys) {
    EXPECT_NO_THROW(seal_key(keys[0], "id", set, engine, to_identity));
    for (const auto part : {&BuiltKey::public_key, &BuiltKey::cache}) {
      BuiltKey changed = keys[0];
      (changed.*part)[10] ^= 1;
      EXPECT_THAT([&] { seal_key(changed, "id", set, engine, to_identity); },
                  throws<MismatchError>("the tree of 'id' changed"));
    }
  };
  EXPECT_EQ(build_keys(engine, {.set = set, .count = 1, .seeds = fresh_seed, .deliver = seal_with_a_flip}),
            1U);
}

TEST_F(Sealing, ASeedThatChangedInMemoryIsNotReleased) {
  const auto storage = std::make_shared<SecretBytes>(set.seed_bytes());
  const BuiltKey key{0,
                     Seed(storage, *storage),
                     Bytes(set.public_key_bytes()),
                     0,
                     {},
                     BuiltKey::sum_of(Bytes(set.public_key_bytes()), {})};
  EXPECT_NO_THROW(seal_key(key, "id", set, engine, to_identity));
  (*storage)[40] ^= 1;  // in SK_PRF, on which no tree depends
  EXPECT_THAT([&] { seal_key(key, "id", set, engine, to_identity); },
              throws<MismatchError>("changed in memory"));
}

using TokenPath = SealedKeys;

// With keys in files, which stand in for those of a token.
TEST_F(TokenPath, PlainEcdhOpensWhatCmsSealedAndNothingThatWasChanged) {
  const std::vector<Path> files = {make_identity("a", "EC -pkeyopt ec_paramgen_curve:P-256"),
                                   make_identity("b", p384), make_identity("c", p384),
                                   make_identity("d", "EC -pkeyopt ec_paramgen_curve:P-521"),
                                   make_identity("r", rsa)};
  make_identity("stranger", p384);
  const Bytes envelope = seal({as_bytes("inside")}, load_recipients(files, {})[0].all());
  for (const char* name : {"a", "b", "c", "d"})
    EXPECT_EQ(as_text(unseal_by_plain_ecdh(envelope, Identity::load(scratch / name))), "inside");
  EXPECT_THAT([&] { unseal_by_plain_ecdh(envelope, Identity::load(scratch / "stranger")); },
              throws<InputError>("sealed to another"));
  for (const std::size_t from_the_end : {1U, 20U}) {
    Bytes changed = envelope;
    changed[changed.size() - from_the_end] ^= 1;
    EXPECT_THAT([&] { unseal_by_plain_ecdh(changed, Identity::load(scratch / "a")); },
                throws<InputError>("fails authentication"));
  }
}

}  // namespace
}  // namespace hashgrove::testing
