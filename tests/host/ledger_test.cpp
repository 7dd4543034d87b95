#include <sys/wait.h>
#include <unistd.h>

#include <future>
#include <set>

#include "host/base/json_message.hpp"
#include "host/keys/record.hpp"
#include "tests/host/signing_keys.hpp"

namespace hashgrove::testing {
namespace {

class Ledgers : public SigningKeys {
 protected:
  void expect_every_index_once(const StoredKey& key) {
    const std::uint64_t first = key.record().first_index();
    const std::uint64_t end = key.record().end_index();
    Signer signer = signer_of(key);
    EXPECT_THAT([&] { signer.reserve(end - first + 1); }, throws<InputError>("None was made"));
    signer.reserve(end - first - 1);
    for (std::uint64_t index = first; index < end; ++index) {
      const std::string text = std::to_string(index);
      const Signature signature = signer.sign(text_message(text));
      ASSERT_EQ(signature.index, index);
      ASSERT_EQ(verify(public_key_of(key), text_message(text), signature.bytes).index, index);
    }
    EXPECT_THAT([&] { signer.sign(text_message("")); }, throws<InputError>("exhausted"));
    EXPECT_THAT([&] { sign_once(key); }, throws<InputError>("exhausted"));
  }

  /// The key under another name, in a folder without its markers.
  StoredKey stray_copy(const StoredKey& key) {
    copy_file(key.path(), scratch / "stray.key", std::filesystem::copy_options::overwrite_existing);
    return StoredKey(scratch / "stray.key");
  }

  StoredKey altered(const StoredKey& key, const std::function<void(v1::KeyRecord&)>& change) {
    v1::KeyRecord record = key.record();
    change(record);
    record.set_checksum(checksum_of(record));
    write_text(scratch / "altered.key", to_json_line(record));
    return StoredKey(scratch / "altered.key");
  }

  static StoredKey share_of(const StoredKey& key, int number) {
    return StoredKey(key.path().parent_path() / share_folder_name(number) / "k.key");
  }

  Path other_ledger = scratch / "other.db";
};

using SlowLedgers = Ledgers;

TEST_F(Ledgers, EveryIndexOfAnLmsKeySignsOnceAndThenNoneDoes) {
  for (const char* name :
       {"5/1", "5/2", "5/8", "LMS_SHA256_M24_H5/LMOTS_SHA256_N24_W4", "LMS_SHAKE_M32_H5/LMOTS_SHAKE_N32_W4"})
    expect_every_index_once(active_key(name));
}

TEST_F(SlowLedgers, EveryIndexOfAnXmssOrHssKeySignsOnceAndThenNoneDoes) {
  for (const char* name : {"XMSS-SHA2_10_256", "5/2,5/4"}) expect_every_index_once(active_key(name));
}

TEST_F(Ledgers, TheLastIndicesOfTheLargestKeysSignAndThenNoneDoes) {
  for (const char* name :
       {"XMSSMT-SHA2_60/12_192", "XMSSMT-SHA2_40/8_256", "10/1,10/1,10/1,10/1,5/1,5/1,5/1,5/1"}) {
    const std::uint64_t last = find_parameter_set(name).index_count() - 1;
    const StoredKey key = active_key(name, last - 1);
    EXPECT_EQ(sign_once(key), last - 1);
    EXPECT_EQ(sign_once(key), last);
    EXPECT_THAT([&] { sign_once(key); }, throws<InputError>("exhausted"));
  }
}

TEST_F(Ledgers, ThatAreMissingOrEmptyNeverMeanIndexZero) {
  const StoredKey key = make_key("5/1");
  EXPECT_THAT([&] { sign_once(key); }, throws<InputError>("must be activated first"));
  EXPECT_FALSE(exists(ledger.parent_path()));
  activate(key, identity, ledger, {});
  EXPECT_EQ(sign_once(key), 0U);
  for (const bool removed : {false, true}) {
    write_text(ledger, "");
    if (removed) remove(ledger);
    EXPECT_THAT([&] { sign_once(key); }, throws<InputError>("that ledger was lost or replaced"));
    EXPECT_THAT([&] { activate(key, identity, ledger, {}); },
                throws<InputError>("activate it from an index above"));
  }
  activate(key, identity, ledger, 10, events);
  EXPECT_THAT(warnings, ::testing::ElementsAre(::testing::HasSubstr("no other ledger")));
  EXPECT_EQ(sign_once(key), 10U);
}

TEST_F(Ledgers, KnowAKeyByItsPublicKeyAndNotByItsIdOrPath) {
  const StoredKey key = active_key("5/1");
  EXPECT_EQ(sign_once(key), 0U);
  EXPECT_EQ(sign_once(stray_copy(key)), 1U);
  for (const std::optional<std::uint64_t> from : {std::optional<std::uint64_t>(), {0}, {1}})
    EXPECT_THAT([&] { activate(stray_copy(key), identity, ledger, from); },
                throws<InputError>("already, with next index 2"));

  // A new key of the same id, in the same place, beside the old one's marker.
  copy_file(make_key("5/1").path(), key.path(), std::filesystem::copy_options::overwrite_existing);
  const StoredKey successor(key.path());
  EXPECT_THAT([&] { sign_once(successor); }, throws<InputError>("must be activated first"));
  activate(successor, identity, ledger, {});
  EXPECT_EQ(sign_once(successor), 0U);
  EXPECT_EQ(sign_once(StoredKey(scratch / "stray.key")), 2U);
}

TEST_F(Ledgers, HearOfEachOtherThroughTheMarkerUnderAnyNameOfTheKeyFile) {
  const StoredKey key = active_key("5/1");
  const Path renamed = key.path().parent_path() / "renamed";
  copy_file(key.path(), renamed);
  create_symlink(key.path(), scratch / "link");
  for (const Path& path : {key.path(), renamed, scratch / "link"}) {
    EXPECT_THAT([&] { activate(StoredKey(path), identity, other_ledger, {}); }, throws<InputError>(ledger));
    std::swap(ledger, other_ledger);
    EXPECT_THAT([&] { export_as(StoredKey(path), "hash-sigs", "out"); },
                throws<InputError>("Use that ledger"));
    std::swap(ledger, other_ledger);
  }
}

TEST_F(Ledgers, ThatAKeyHasMovedOnFromNeitherSignNorExportItUntilItComesBack) {
  const StoredKey key = active_key("5/1");
  const Path folder = key.path().parent_path();
  const auto backup = files_in(folder);
  const auto expect_shut_out = [&] {
    EXPECT_THAT([&] { sign_once(key); }, throws<InputError>("two ledgers have it"));
    EXPECT_THAT([&] { export_as(key, "wolfssl", "out"); }, throws<InputError>("two ledgers have it"));
  };
  Signer running = signer_of(key);
  EXPECT_EQ(sign_once(key), 0U);
  activate(key, identity, other_ledger, 1);
  EXPECT_THAT([&] { running.reserve(1); }, throws<InputError>(other_ledger));
  for (const auto& [name, text] : backup) write_text(folder / name, text);
  expect_shut_out();

  std::swap(ledger, other_ledger);
  EXPECT_EQ(sign_once(key), 1U);
  EXPECT_THAT([&] { activate(key, identity, other_ledger, 0); },
              throws<InputError>("already, with next index 1"));
  activate(key, identity, other_ledger, 2);
  expect_shut_out();
  std::swap(ledger, other_ledger);
  EXPECT_EQ(sign_once(key), 2U);

  // A damaged marker could have named either.
  for (const auto& [name, text] : files_in(folder)) {
    if (name.ends_with(".activated-3")) write_text(folder / name, "");
  }
  expect_shut_out();
}

TEST_F(Ledgers, LeaveAMarkerAgainBesideAKeyThatWasRestoredWithoutIt) {
  const StoredKey key = stray_copy(active_key("5/1"));
  sign_once(key);
  EXPECT_THAT([&] { activate(key, identity, other_ledger, {}); }, throws<InputError>("it was activated"));
}

TEST_F(Ledgers, DoNotTakeAKeyFromAPipeForUnused) {
  const StoredKey key = make_key("5/1");
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const Descriptor reading(ends[0]);
  write_all(Descriptor(ends[1]), as_bytes(read_text(key.path())), "a pipe");
  const StoredKey piped("/dev/fd/" + std::to_string(ends[0]));
  EXPECT_THAT([&] { export_as(piped, "wolfssl", "out"); },
              throws<InputError>("no marker can show that it is unused"));
  EXPECT_THAT([&] { activate(piped, identity, ledger, {}); }, throws<InputError>("no marker can be left"));
  activate(piped, identity, ledger, 4);
  EXPECT_EQ(export_as(piped, "wolfssl", "out").next_index, 4U);
}

TEST_F(Ledgers, RacingToActivateOrExportOneKeyHaveAtMostOneWinner) {
  for (unsigned round = 0; round < 8; ++round) {
    const StoredKey key = make_key("5/1");
    std::vector<std::future<void>> racers;
    racers.reserve(4);
    for (unsigned racer = 0; racer < 4; ++racer) {
      racers.push_back(std::async(std::launch::async, [&, racer] {
        const std::string name = std::to_string(round) + "-" + std::to_string(racer);
        SigningBackends own("portable", 1);
        if (racer < round % 4) {
          export_private_key(key, identity,
                             {.format = find_format("wolfssl"),
                              .out = scratch / name,
                              .ledger = scratch / (name + ".db"),
                              .unused = true},
                             own);
        } else {
          activate(key, identity, scratch / (name + ".db"), {});
        }
      }));
    }
    unsigned winners = 0;
    for (std::future<void>& racer : racers) {
      try {
        racer.get();
        ++winners;
      } catch (const InputError& error) {
        EXPECT_THAT(error.what(),
                    ::testing::AnyOf(::testing::HasSubstr("activated"), ::testing::HasSubstr("exported")));
      }
    }
    EXPECT_LE(winners, 1U);
    // If an export and an activation both gave way, the key is as it was.
    if (winners == 0) activate(key, identity, ledger, {});
    EXPECT_NE(key.marker(Marker::Kind::activated).exists(), key.marker(Marker::Kind::exported).exists());
  }
}

TEST_F(Ledgers, RefuseARecordWhoseRangeOrSetWasAltered) {
  const StoredKey key = active_key("5/1,5/1");
  const StoredKey wider =
      altered(share_of(make_key("5/1", 2), 0), [](v1::KeyRecord& record) { record.set_end_index(32); });
  EXPECT_THAT([&] { activate(wider, identity, ledger, {}); }, throws<InputError>("index range"));
  const StoredKey part = altered(key, [](v1::KeyRecord& record) { record.set_first_index(32); });
  EXPECT_THAT([&] { std::ignore = Ledger(ledger).find(part.record()); }, throws<InputError>("overlap"));
  // An HSS public key does not name its lower levels.
  const StoredKey taller =
      altered(key, [](v1::KeyRecord& record) { record.set_params(find_parameter_set("5/1,10/1").name); });
  EXPECT_THAT([&] { std::ignore = Ledger(ledger).find(taller.record()); },
              throws<InputError>("has this public key as one of"));
}

TEST_F(Ledgers, CannotBeRewoundWithSqlOrByADamagedByte) {
  const StoredKey key = active_key("5/1,5/1", 0x155);
  sign_once(key);
  for (const char* change :
       {"UPDATE ranges SET next_index = 0", "UPDATE ranges SET end_index = 2000", "DELETE FROM ranges",
        "DELETE FROM signed_roots", "UPDATE signed_roots SET tree = 0",
        "INSERT OR REPLACE INTO ranges SELECT * FROM ranges"})
    EXPECT_THAT([&] { Database(ledger).run(change); },
                ::testing::AnyOf(throws<MachineError>(" never "), throws<MachineError>("are permanent")))
        << change;

  std::string bytes = read_text(ledger);
  const std::size_t next_index = bytes.find(key.set().name + "\x01\x56");
  ASSERT_NE(next_index, std::string::npos);
  bytes[next_index + key.set().name.size() + 1] = 0x16;
  write_text(ledger, bytes);
  EXPECT_THAT([&] { sign_once(key); }, throws<InputError>("is damaged where it counts"));
}

TEST_F(Ledgers, OfAnotherKindOrANewerFormatAreRefusedAndLeftAlone) {
  const StoredKey key = active_key("5/1");
  Database(other_ledger).run("CREATE TABLE something(x)");
  Database(ledger).run("PRAGMA user_version = 5");
  for (const auto& [path, cause] : {std::pair(ledger, "use a newer hashgrove"),
                                    {other_ledger, "not a hashgrove ledger"},
                                    {key.path(), "not a database"}}) {
    const std::string before = read_text(path);
    EXPECT_THAT([&] { Ledger{path}; }, throws<InputError>(cause));
    EXPECT_EQ(read_text(path), before);
  }
}

TEST_F(Ledgers, SpendAReservedBlockAtOnceWhetherOrNotItIsUsed) {
  const StoredKey key = active_key("5/1");
  Signer first = signer_of(key);
  first.reserve(10);
  EXPECT_EQ(sign_once(key), 10U);
  EXPECT_EQ(first.sign(text_message("")).index, 0U);
  EXPECT_EQ(export_as(key, "wolfssl", "out").next_index, 11U);
  EXPECT_THAT([&] { first.sign(text_message("")); }, throws<InputError>("it was exported"));
  EXPECT_THAT([&] { first.reserve(1); }, throws<InputError>("it was exported"));
}

TEST_F(Ledgers, DoNotLetAForkedSignerUseItsParentsBlock) {
  Signer signer = signer_of(active_key("5/1"));
  signer.reserve(2);
  const pid_t child = fork();
  if (child == 0) {
    try {
      signer.sign(text_message("in the child"));
    } catch (const InputError&) {
      _exit(7);
    }
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), 7);
}

TEST_F(Ledgers, GiveEachShareItsOwnIndicesAndNoOthers) {
  const StoredKey key = make_key("5/2", 3);
  EXPECT_THAT([&] { activate(key, identity, ledger, {}); }, throws<InputError>("it holds all 3 shares"));
  std::uint64_t end = 0;
  for (const int number : {0, 1, 2}) {
    const StoredKey share = share_of(key, number);
    EXPECT_EQ(std::exchange(end, share.record().end_index()), share.record().first_index());
    EXPECT_THAT([&] { activate(share, identity, ledger, end); }, throws<InputError>("is not one of its own"));
    EXPECT_THAT([&] { export_as(share, "hash-sigs", "out"); },
                throws<InputError>("Shares sign only with hashgrove"));
    activate(share, identity, ledger, {});
    expect_every_index_once(share);
  }
  EXPECT_EQ(end, 32U);
}

TEST_F(Ledgers, SplitAMultiTreeKeyOnlyBetweenTopLeaves) {
  for (const char* name : {"5/1,10/1,5/1", "XMSSMT-SHA2_20/4_192"}) {
    const StoredKey key = make_key(name, 7);
    for (const v1::Share& share : key.record().shares()) EXPECT_EQ(share.end_index() % (1U << 15), 0U);
    EXPECT_EQ(key.record().shares(6).end_index(), 1U << 20);
    activate(share_of(key, 6), identity, ledger, {});
    EXPECT_EQ(sign_once(share_of(key, 6)), 27U << 15);
  }
}

TEST_F(Ledgers, CloseAnExportedKeyEverywhereEvenIfItWasNeverActive) {
  for (const bool was_active : {false, true}) {
    const StoredKey key = was_active ? active_key("5/1") : make_key("5/1");
    const std::string out = was_active ? "active" : "inactive";
    export_as(key, "wolfssl", out, false, !was_active);
    EXPECT_EQ(status(scratch / out).permissions(), std::filesystem::perms(0600));
    for (const std::optional<std::uint64_t> from : {std::optional<std::uint64_t>(), {5}}) {
      EXPECT_THAT([&] { activate(key, identity, other_ledger, from); },
                  throws<InputError>("it was exported"));
      EXPECT_THAT([&] { activate(stray_copy(key), identity, ledger, from); },
                  throws<InputError>("it was exported"));
    }
    for (const StoredKey& file : {key, stray_copy(key)}) {
      EXPECT_THAT([&] { sign_once(file); }, throws<InputError>("it was exported"));
      EXPECT_THAT([&] { export_as(file, "botan", "second"); }, throws_with_field("repeatable"));
    }
    EXPECT_THAT([&] { export_as(key, "wolfssl", out, true); }, throws<InputError>("never replaced"));
    export_as(key, "wolfssl", out + "-again", true);
    EXPECT_EQ(read_text(scratch / out), read_text(scratch / (out + "-again")));
  }
}

TEST_F(Ledgers, AreLeftAsTheyWereByAnExportThatIsRefused) {
  const StoredKey key = active_key("XMSSMT-SHA2_20/4_192");
  sign_once(key);
  write_text(scratch / "taken", "");
  const std::vector<std::array<const char*, 3>> refusals = {
      {"xmss-reference-fast", "out", "only for an unused key"},
      {"liboqs", "out", "liboqs has only"},
      {"wolfssl", "out", "only for an unused key"},
      {"bouncycastle", "out", "every signature would be invalid"},
      {"botan", "out", "XMSS with one tree"},
      {"hash-sigs", "out", "for LMS and HSS"},
      {"pkcs8", "out", "for SLH-DSA"},
      {"xmss-reference", "taken", "never replaced"},
      {"xmss-reference", "taken/out", "Not a directory"}};
  for (const auto& [format, out, cause] : refusals)
    EXPECT_THAT([&] { export_as(key, format, out); }, throws<InputError>(cause));
  EXPECT_FALSE(exists(scratch / "out"));
  EXPECT_EQ(sign_once(key), 1U);
  EXPECT_EQ(export_as(key, "xmss-reference", "out").next_index, 2U);
  EXPECT_EQ(to_hex(as_bytes(read_text(scratch / "out").substr(0, 7))), "00000022000002");
}

TEST_F(Ledgers, AreNotTouchedBySlhDsa) {
  const StoredKey key = make_key("SLH-DSA-SHA2-128f");
  export_as(key, "pkcs8", "out");
  sign_once(key);
  EXPECT_FALSE(exists(ledger.parent_path()));
  EXPECT_EQ(files_in(key.path().parent_path()).size(), 5U);
}

}  // namespace
}  // namespace hashgrove::testing
