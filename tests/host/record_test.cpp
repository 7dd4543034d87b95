#include <nlohmann/json.hpp>

#include "host/base/version.hpp"
#include "tests/host/sealed_keys.hpp"

namespace hashgrove::testing {
namespace {

class Records : public SealedKeys {
 protected:
  static auto parsing(const std::string& text) {
    return [text] { parse_record(as_bytes(text)); };
  }

  v1::KeyRecord record = generate(to_identity)[0];
  std::string line = to_json_line(record);
};

TEST_F(Records, AreOneLineWithTheSchemasFieldNames) {
  EXPECT_EQ(line.find('\n'), line.size() - 1);
  EXPECT_THAT(line, ::testing::StartsWith(
                        R"({"format":1,"id":"id-0","params":"XMSSMT-SHA2_20/4_256","public_key":")"));
}

TEST_F(Records, AreReadHoweverTheyWereSaved) {
  std::vector<std::string> texts =
      as_people_save(nlohmann::json::parse(line).dump(2) + "\n");  // sorted and indented
  texts.push_back(line);
  for (const std::string& text : texts) EXPECT_EQ(to_json_line(parse_record(as_bytes(text))), line);
}

TEST_F(Records, AnyChangedByteIsRefusedUnlessItOnlyRespellsTheRecord) {
  std::size_t respelt = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    std::string changed = line;
    changed[at] = static_cast<char>(changed[at] ^ (1 << at % 8));
    try {
      EXPECT_EQ(to_json_line(parse_record(as_bytes(changed))), line) << at;
      ++respelt;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), ::testing::ContainsRegex("damaged|newer")) << at;
    }
  }
  // The spare bits at the end of Base64, and the like.
  EXPECT_LT(respelt, 5U);
}

TEST_F(Records, TheChecksumCoversEveryOtherField) {
  const auto* fields = v1::KeyRecord::descriptor();
  record.set_check_backend("avx2");
  record.set_first_index(1);
  record.set_format(record_format);
  record.set_quorum(2);
  record.set_spent_below(1);
  record.set_foreign_trees(true);
  record.add_fragments()->set_sealed("a fragment");
  v1::Share& share = *record.add_shares();
  *share.add_fragments() = record.fragments(0);
  share.set_first_index(1);
  share.set_end_index(2);
  share.add_recipients("someone");
  share.set_sealed("something");
  for (int i = 0; i < v1::Share::descriptor()->field_count(); ++i) {
    v1::KeyRecord cleared = record;
    v1::Share::GetReflection()->ClearField(cleared.mutable_shares(0), v1::Share::descriptor()->field(i));
    EXPECT_NE(checksum_of(cleared), checksum_of(record)) << i;
  }
  for (int i = 0; i < fields->field_count(); ++i) {
    v1::KeyRecord cleared = record;
    v1::KeyRecord::GetReflection()->ClearField(&cleared, fields->field(i));
    EXPECT_EQ(checksum_of(cleared) == checksum_of(record), fields->field(i)->name() == "checksum")
        << fields->field(i)->name();
  }
}

TEST_F(Records, EveryTruncationIsRefused) {
  EXPECT_THAT(parsing(""), throws<InputError>("empty"));
  for (std::size_t size = 1; size + 1 < line.size(); size += 7)
    EXPECT_THAT(parsing(line.substr(0, size)), throws<InputError>("truncated"));
}

TEST_F(Records, ANewerFormatIsNamedAsSuch) {
  EXPECT_THAT(parsing(R"({"format":2,"id":["changed"],"shares":[]})"), throws<InputError>("format 2"));
  record.set_format(7);
  EXPECT_THAT(parsing(saved(record)), throws<InputError>("use a newer hashgrove"));
}

TEST_F(Records, OtherFilesAreRefusedWithoutBeingQuoted) {
  for (const std::string& text : Words{"-----BEGIN PRIVATE KEY-----\nSECRET", R"({"SECRET":1})", "SECRET",
                                       "{}", line + line, std::string(100'000, '[')}) {
    EXPECT_THAT(parsing(text),
                ::testing::ThrowsMessage<InputError>(::testing::Not(::testing::HasSubstr("SECRET"))));
  }
  write_text(scratch / "huge.key", line + std::string(std::size_t{2} << 20, ' '));
  EXPECT_THAT([&] { read_record(scratch / "huge.key"); }, throws<InputError>("limit is 2097152 bytes"));
}

TEST_F(Records, APublicKeyOfAnotherSetIsRefused) {
  record.set_params("XMSSMT-SHA2_20/2_256");
  EXPECT_THAT(parsing(saved(record)), throws<InputError>("public key is not one of"));
}

}  // namespace
}  // namespace hashgrove::testing
