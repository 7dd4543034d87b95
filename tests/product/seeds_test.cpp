// Goes through a key's life with the real program, then learns the seeds and looks for them in all that was
// left.
#include <openssl/evp.h>

#include <csignal>
#include <set>

#include "host/base/text.hpp"
#include "host/batch/part_reader.hpp"
#include "host/keys/private_state.hpp"
#include "host/keys/record.hpp"
#include "tests/product/served_program.hpp"

namespace hashgrove::testing {
namespace {

std::string in_base64(ByteView bytes) {
  Bytes encoded(2 * bytes.size() + 4);
  encoded.resize(static_cast<std::size_t>(
      EVP_EncodeBlock(encoded.data(), bytes.data(), static_cast<int>(bytes.size()))));
  return std::string(as_text(encoded));
}

/// Pieces of the secret as bytes, in hex, and in Base64 at each alignment.
Words spellings_of(ByteView secret) {
  Words spellings;
  for (std::size_t at = 0; at + 14 <= secret.size(); at += 14) {
    const ByteView piece = secret.subspan(at, 14);
    spellings.insert(spellings.end(),
                     {std::string(as_text(piece)), to_hex(piece), ascii_upper(to_hex(piece))});
    for (std::size_t shift = 0; shift < 3; ++shift) spellings.push_back(in_base64(piece.subspan(shift, 12)));
  }
  return spellings;
}

class SeedSearch : public ServedProgram {
 protected:
  /// Keeps what the command prints.
  void logged(const Words& arguments, int status = 0) {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, status) << outcome.err;
    write_text(scratch / ("log-" + std::to_string(++logs_)), outcome.out + outcome.err);
  }

  [[nodiscard]] std::vector<std::filesystem::path> all_files() const {
    std::vector<std::filesystem::path> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(scratch.path())) {
      if (entry.is_regular_file()) files.push_back(entry.path());
    }
    return files;
  }

  /// The secret part of each key that the default identity opens.
  [[nodiscard]] std::set<Bytes> learn_seeds() const {
    const Identity identity = Identity::load(scratch / "config/hashgrove/identity.pem");
    std::set<Bytes> seeds;
    const auto learn = [&](const SurveyedKey& key) {
      if (!key.record || !key.record->shares().empty() || !Opener(identity).suffices(*key.record)) return;
      const SecretBytes seed = open_key(*key.record, identity).seed;
      seeds.insert(to_bytes(ByteView(seed).first(
          seed.size() - find_parameter_set(key.record->params()).layout.public_seed_bytes)));
    };
    for (const std::filesystem::path& file : all_files()) {
      if (file.extension() == ".key" || file.extension() == ".jsonl") for_each_record(file, learn);
    }
    return seeds;
  }

 private:
  unsigned logs_ = 0;
};

TEST_F(SeedSearch, FindsThemInPrivateExportsAndNowhereElse) {
  const std::string mine = "config/hashgrove/identity.pem.pub";
  write_text(scratch / "pass", "green tea");
  for (const std::string set : {small_set, "5/4,5/4", "SLH-DSA-SHA2-128f"}) {
    const std::string out = "of-" + set.substr(0, 1);
    logged({"keygen", set, "--id", "k", "--id", "unused", "--check", "twice", "--json", "--out", out});
    logged({"activate", out + "/k.key", "--unused"});
    logged({"sign", out + "/k.key", "pass", "--out", out + ".sig"});
    logged({"sign", out + "/k.key", "absent"}, 2);
    logged({"inspect", out + "/k.key"});
    logged({"list", out, "--csv"});
    logged({"check", out});
    logged({"export", out + "/k.key", "--format", "pem", "--out", out + ".pem"});
    logged({"reseal", out, "--new-passphrase-file", "pass", "--kdf-memory", "96k", "--out", out + "-again"});
  }
  logged(
      {"keygen", "5/4", "--count", "2", "--pack", "--share-to", mine, "--share-to", mine, "--out", "packed"});
  logged({"unpack", "packed", "--out", "unpacked"});
  logged({"export", "of-X/k.key", "--format", "xmss-reference", "--out", "exported-raw"});
  logged({"export", "of-S/k.key", "--format", "pkcs8", "--out", "exported-pem"});
  if (HASHGROVE_HAS_SERVER != 0) {
    logged({"serve", "--data", "served", "--init"});
    serve({"serve", "--data", "served", "--backend", "cpu"});
    logged({"submit", small_set, "--count", "3", "--keep-job", "--out", "fetched", "--server", address,
            "--ca", "served/client/ca.pem", "--token-file", "served/client/token"});
    server->signal(SIGKILL);  // so that the database's journal stays
    const Outcome outcome = server->wait();
    write_text(scratch / "server-log", outcome.out + outcome.err);
  }

  const std::set<Bytes> seeds = learn_seeds();
  EXPECT_EQ(seeds.size(), HASHGROVE_HAS_SERVER != 0 ? 11U : 8U);
  std::set<std::string> betraying;
  for (const std::filesystem::path& file : all_files()) {
    const std::string contents = read_text(file);
    for (const Bytes& seed : seeds) {
      for (const std::string& spelling : spellings_of(seed)) {
        if (contents.find(spelling) != std::string::npos) betraying.insert(file.filename());
      }
    }
  }
  EXPECT_THAT(betraying, ::testing::ElementsAre("exported-pem", "exported-raw"));
}

}  // namespace
}  // namespace hashgrove::testing
