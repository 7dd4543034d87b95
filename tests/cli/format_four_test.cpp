// Statements, keys with a quorum and ledgers with a history, as the first release that had them stored them.
#include "tests/cli/program.hpp"

namespace hashgrove::testing {
namespace {

using FormatFour = Program;

TEST_F(FormatFour, StillVerifiesAndOpens) {
  copy(in_checkout("tests/data/format-4"), scratch.path(), std::filesystem::copy_options::recursive);
  const Words officers = {"--identity", "test-identity-1", "--fragment", "second.fragment"};
  expect(Words{"check", "root", "--maker", "maker.crt"} + officers, 0, "3 opened, 3 rebuilt");
  expect({"check", "proofs/b.pub", "--maker", "maker.crt"}, 0, "Made by 'CN=Fixture'");
  expect({"ledger", "history", "--ledger", "ledger.db"}, 0, "OK: the chain is unbroken, with 2 links");
  expect({"activate", "imported/k.key", "--identity", "test-identity-1", "--from", "6"}, 2,
         "below 7 were spent");
}

}  // namespace
}  // namespace hashgrove::testing
