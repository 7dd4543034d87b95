// Goes just past each limit of the manual's table, with too little memory to take the input in.
#include <ranges>

#include "host/base/text.hpp"
#include "tests/cli/program.hpp"

namespace hashgrove::testing {
namespace {

struct Excess {
  std::string script;  // `hg` is the program under the cap, and `keygen` its command for the folder `new`
  std::string says;
  int status = 2;
};

// NOLINTBEGIN(bugprone-suspicious-missing-comma)
/// By the first cell of the limit's row.
std::multimap<std::string, Excess> excesses() {
  return {
      {"keys in a batch", {"keygen --count 10000001", "1 to 10000000"}},
      {"keys in a batch", {"seq 10000001 > list; keygen --manifest list", "10000000"}},
      {"sets in a batch",
       {R"((echo id,set; hg params --json | cut -d'"' -f4 | head -101 | cat -n | tr -d ' ' | tr '\t' ,) > list; keygen --manifest list)",
        "at most 100 parameter sets"}},
      {"an id", {"keygen --id $(printf %0201d 1)", "the limit is 200"}},
      {"a manifest", {"truncate -s 1073741825 list; keygen --manifest list", "1073741824"}},
      {"a manifest",
       {"printf %01048577d 1 > list; keygen --manifest list", "the row is longer than the limit"}},
      {"a manifest",
       {"(echo id,recipient; seq 250001 | sed 's/.*/k&,&.pub/') > list; keygen --manifest list",
        "at most 250000 recipient files"}},
      {"records in a part", {"keygen --part-size 4097", "1 to 4096"}},
      {"shards", {"keygen --shard 0/1000001", "1 to 1000000"}},
      {"an HSS key", {"hg keygen 5/4,5/4,5/4,5/4,5/4,5/4,5/4,5/4,5/4 --out new", "it has 9 levels"}},
      {"an HSS key", {"hg keygen 25/4,25/4,15/4 --out new", "the limit is 60"}},
      {"recipients of a key",
       {"keygen $(for i in $(seq 17); do hg identity $i > /dev/null; echo --to $i.pub; done)",
        "16 recipients"}},
      {"a passphrase", {"printf %01001d 1 > pass; keygen --passphrase-file pass", "1000 bytes"}},
      {"a passphrase", {"yes '' | head -16385 > pass; keygen --passphrase-file pass", "16384"}},
      {"its derivation", {"keygen --kdf-memory 4194305k", "the limit is 4"}},
      {"its derivation", {"keygen --kdf-memory 1M --kdf-passes 1025", "1 to 1024"}},
      {"its derivation", {"keygen --kdf-memory 65537k --kdf-passes 1024", "in all"}},
      {"its derivation",
       {R"(hg keygen 5/4 --out lanes --passphrase-file <(echo x) --kdf-memory 1M; sed -i 's/,p=4:/,p=17:/' lanes/batch.json;)"
        R"( sum=$(grep -o 'hashgrove-passphrase[^"]*' lanes/batch.json | tr -d '\n' | sha256sum | head -c 64);)"
        R"( sed -i "s/\(recipients...\).[0-9a-f]*/\1\"$sum/" lanes/batch.json;)"
        R"( hg check lanes --passphrase-file <(echo x))",
        "17 lanes, and the limit is 16"}},
      {"an encrypted identity",
       {R"("$OPENSSL" pkcs8 -topk8 -in me -passout pass:x -iter 10000001 > big; hg check keys --identity big)",
        "10000000 iterations"}},
      {"an encrypted identity",
       {R"("$OPENSSL" pkcs8 -topk8 -in me -passout pass:x -outform DER -scrypt -scrypt_N 16384 |)"
        R"( LC_ALL=C sed 's/\x02\x02\x40\x00\x02\x01\x08/\x02\x02\x40\x00\x02\x01\x10/' > big; hg check keys --identity big)",
        "scrypt costs"}},
      {"shares of a key",
       {"hg keygen 10/4 --out new $(for i in $(seq 65); do echo --share-to me.pub; done)",
        "the limit is 64"}},
      {"a recipient, identity or public key file", {"truncate -s 262145 big; keygen --to big", "262144"}},
      {"a recipient, identity or public key file",
       {"truncate -s 262145 big; hg check keys --identity big", "262144"}},
      {"a signature file; a larger one is invalid",
       {"truncate -s 1048577 big; hg verify keys/k.pub me big", "far too long", 1}},
      {"a certificate, a request or a CRL",
       {"truncate -s 16777217 big; hg verify --issuer keys/k.pub big", "16777216"}},
      {"a statement or a proof", {"truncate -s 4194305 big.proof; hg check big.proof", "4194304", 1}},
      {"a file of fragments",
       {"truncate -s 67108865 big; hg identity two; hg keygen 5/4 --out pair --to me.pub --to two.pub "
        "--quorum 2;"
        " hg check pair --identity me --fragment big",
        "67108864"}},
      {"an SLH-DSA context", {"hg sign keys/k.key me --identity me --context $(printf %0256d 1)", "255"}},
      {"a key record, or `batch.json`", {"truncate -s 2097153 big.key; hg inspect big.key", "2097152"}},
      {"a key record, or `batch.json`",
       {"mkdir -p big.d; truncate -s 2097153 big.d/batch.json; hg list big.d", "2097152"}},
      {"a tree cache", {"hg keygen 20/4 --to me.pub --out new --cache 65536", "at most 32768"}},
      {"threads", {"keygen --threads 1025", "1 to 1024"}},
      {"keys of each set in `crosscheck`", {"hg crosscheck --count 100001", "1 to 100000"}},
      {"one input of `kat`", {"truncate -s 67108865 big; hg kat big", "67108864"}},
      {"one input of `kat`",
       {R"(echo '{"params":"Lyra2","sponge":"blake2b","password":"","salt":"","t_cost":1,"rows":3,"cols":256,"out_len":65537}' | hg kat)",
        "out_len"}},
  };
}
// NOLINTEND(bugprone-suspicious-missing-comma)

using SlowLimits = Program;

TEST_F(SlowLimits, EachOneInTheManualIsEnforcedUnderAMemoryCap) {
  expect({"identity", "me"}, 0);
  expect({"keygen", "SLH-DSA-SHA2-128f", "--id", "k", "--to", "me.pub", "--out", "keys"}, 0);
  launcher = {"bash", "-c"};
  const auto all = excesses();
  for (const auto& [limit, excess] : all) {
    SCOPED_TRACE(limit);
    expect(
        {R"(rm -f big list; hg() { (ulimit -v 500000; exec "$PROGRAM" "$@"); }; keygen() { hg keygen 5/4 --out new --to me.pub "$@"; }; )" +
         excess.script},
        excess.status, excess.says,
        {{"PROGRAM", paths::program}, {"OPENSSL", paths::openssl}, {"OMP_NUM_THREADS", "1"}});
    EXPECT_FALSE(exists(scratch / "new"));
  }

  // The rows of the service are tried in tests/server/limits_test.cpp.
  const std::string page = read_text(in_checkout("docs/commands.md"));
  std::size_t rows = 0;
  for (const std::string& line : lines_of(page.substr(page.find("| what | limit |"))) | std::views::drop(2)) {
    if (!line.starts_with("| ") || line.starts_with("| *in the service")) break;
    ++rows;
    EXPECT_TRUE(all.contains(std::string(trimmed(split(line, '|').at(1))))) << line;
  }
  EXPECT_GE(rows, 20U);
}

}  // namespace
}  // namespace hashgrove::testing
