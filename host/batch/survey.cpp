#include "host/batch/survey.hpp"

#include "hashgrove/limits.hpp"
#include "host/base/lines.hpp"
#include "host/base/text.hpp"
#include "host/keys/key_file.hpp"
#include "host/keys/record.hpp"

namespace hashgrove {
namespace {

SurveyedKey parse_line(std::string_view line, const Path& path, std::string source) {
  SurveyedKey key{path.filename(), std::nullopt, Condition::good};
  key.source = std::move(source);
  try {
    if (line.size() > limits::record_bytes)
      throw InputError("it is longer than the limit of " + counted(limits::record_bytes, "byte"));
    key.record = parse_record(as_bytes(line));
    key.id = key.record->id();
    key.check_level = key.record->check();
  } catch (const InputError& error) {
    key.state = Condition::damaged;
    key.problem = "cannot use " + key.source + ": " + error.what();
  }
  return key;
}

}  // namespace

void for_each_record(const Path& path, const SurveyVisitor& visit) {
  if (path.extension() != ".key") {
    const std::string of_file = " of " + shown(path);
    for_each_line(path, limits::record_bytes, [&](std::string_view line, std::uint64_t number) {
      visit(parse_line(line, path, "line " + std::to_string(number) + of_file));
    });
    return;
  }
  Bytes saved(limits::record_bytes + 1);
  saved.resize(read_some(open_to_read(path), saved, path));
  visit(parse_line(as_text(saved), path, shown(path)));
}

void for_each_key_of(const BatchDescription& description, std::uint32_t part,
                     const std::function<void(SurveyedKey&)>& visit) {
  const Parts::Range places = description.parts.places(part);
  for (std::uint32_t place = places.first; place < places.end; ++place) {
    const std::uint32_t index = description.parts.index_at(place);
    SurveyedKey key{description.ids.at(index), index, Condition::good};
    visit(key);
  }
}

std::string why_foreign(const v1::KeyRecord& record, const BatchDescription& description,
                        std::uint32_t index) {
  if (record.id() != description.ids.at(index)) return "it holds the key of " + in_quotes(record.id());
  if (record.params() != description.set_of(index).name)
    return "it is an " + printable(record.params()) + " key";
  if (!std::ranges::equal(record.recipients(), description.recipients_of(index)))
    return "its recipients are not those in batch.json";
  if (record.quorum() != description.batch.quorum()) return "its quorum is not the one in batch.json";
  const auto has_recipients = [](const v1::Share& share, const std::vector<std::string>& wanted) {
    return std::ranges::equal(share.recipients(), wanted);
  };
  const bool same_shares =
      description.batch.shares().empty()
          ? record.shares().empty()
          : std::ranges::equal(record.shares(), description.recipients_of_copies(index), has_recipients);
  return same_shares ? "" : "its shares are not those in batch.json";
}

SurveyedKey misplaced(const v1::KeyRecord& record, const std::string& source,
                      const BatchDescription& description) {
  const std::optional<std::uint32_t> index = description.ids.find(record.id());
  const std::string cause = index ? why_foreign(record, description, *index)
                                  : "the batch has no such id as " + in_quotes(record.id());
  if (!index || !cause.empty())
    return {record.id(), std::nullopt, Condition::foreign, source + " is not this batch's: " + cause};
  const Parts& parts = description.parts;
  const std::string home =
      parts.packed() ? part_file_name(parts.part_of_index(*index)) : record.id() + ".key";
  return {.id = record.id(),
          .index = std::nullopt,
          .state = Condition::duplicate,
          .problem = source + " is a further record for " + in_quotes(record.id()) +
                     ", whose one place is in " + in_quotes(home),
          .duplicate_of = record.id()};
}

bool holds_public_key(const Path& path, const v1::KeyRecord& record) {
  const std::string expected = public_key_pem(record);
  try {
    std::error_code unknown;
    if (!is_regular_file(path, unknown)) return false;
    const Bytes saved = read_file(path, limits::key_file_bytes);
    return as_text(saved) == expected ||
           as_text(KeyFile(saved).bytes()) == as_text(KeyFile(as_bytes(expected)).bytes());
  } catch (const InputError&) {
    return false;
  }
}

std::string common::name_of(Condition condition) {
  static const std::vector<std::string> names = split(
      "good missing missing taken_away duplicate damaged foreign public_key_missing "
      "public_key_wrong share_wrong receipt_missing receipt_wrong no_statement statement_wrong other_maker "
      "not_in_statement refused",
      ' ');
  return names.at(static_cast<std::size_t>(condition));
}

}  // namespace hashgrove
