#include <map>
#include <ranges>
#include <set>

#include "cli/checker.hpp"
#include "host/batch/part_survey.hpp"
#include "host/batch/repeated_keys.hpp"
#include "host/formats/record.hpp"
#include "host/limits.hpp"
#include "host/storage/json_message.hpp"
#include "host/util/text.hpp"
#include "kernels/errors.hpp"

namespace hashgrove::cli {
namespace {

void check_batch(const Path& path, Checker& checker) {
  const Folder folder = Folder::open(path);
  const BatchDescription description = read_description(folder);
  const v1::Batch& batch = description.batch;
  checker.remedy_for_missing_keys = "Run the batch's " + printable(batch.command()) +
                                    " command again to finish it" +
                                    (batch.request_id().empty() ? "." : ", if the server still has its job.");
  std::vector<std::string> recipients = description.own_recipients;
  std::erase(recipients, "");
  recipients.insert(recipients.end(), batch.recipients().begin(), batch.recipients().end());
  const std::optional<std::string> identity = checker.find_identity(recipients, batch.passphrase_id());
  const bool opens_all = identity && std::ranges::count(batch.recipients(), *identity) > 0;
  const auto opens = [&](std::uint32_t index) {
    return opens_all || description.own_recipient(index) == identity;
  };
  checker.prepare(description.sets, static_cast<std::uint64_t>(std::ranges::count_if(
                                        std::views::iota(0U, description.ids.size()), opens)));

  RepeatedKeys repeats;
  survey(folder, description, [&](const SurveyedKey& key) {
    checker.add(key, key.index && opens(*key.index));
    if (key.index && key.record) repeats.add(as_bytes(key.record->public_key()), *key.index);
  });
  for (const auto& [first, second] : repeats.find()) {
    const std::string id = description.ids.at(second);
    checker.report(
        id, KeyState::duplicate,
        in_quotes(id) + " has the public key of " + in_quotes(description.ids.at(first)) + "; use neither");
  }
}

/// `for_each_key` is gone through twice.
void check_loose_keys(const std::function<void(const SurveyVisitor&)>& for_each_key, Checker& checker) {
  std::map<std::string, std::uint64_t> keys_of_recipient;
  std::set<std::string> set_names;
  std::string passphrase_id;
  for_each_key([&](const SurveyedKey& key) {
    if (!key.record) return;
    if (set_names.empty()) passphrase_id = passphrase_id_of(*key.record);
    set_names.insert(key.record->params());
    for (const std::string& fingerprint :
         std::set<std::string>(key.record->recipients().begin(), key.record->recipients().end()))
      ++keys_of_recipient[fingerprint];
  });
  std::optional<std::string> identity;
  if (!set_names.empty()) {
    const auto recipients = std::views::keys(keys_of_recipient);
    identity = checker.find_identity({recipients.begin(), recipients.end()}, passphrase_id);
    std::vector<ParameterSet> sets;
    std::ranges::transform(set_names, std::back_inserter(sets), find_parameter_set);
    checker.prepare(sets, identity ? keys_of_recipient.at(*identity) : 0);
  }

  std::set<std::string> ids;
  for_each_key([&](SurveyedKey key) {
    key.index = 0;
    if (key.record && !ids.insert(key.id).second)
      checker.report(key.id, KeyState::duplicate,
                     key.source + " is a further record for " + in_quotes(key.id));
    checker.add(key, key.record && identity && std::ranges::count(key.record->recipients(), *identity) > 0);
  });
}

void check_key(const Path& path, Checker& checker) {
  const Bytes saved = read_file(path, limits::record_bytes);
  SurveyedKey key{path.stem(), 0, KeyState::good};
  key.source = shown(path);
  try {
    key.record = parse_record(saved);
    key.id = key.record->id();
  } catch (const OtherKindOfFile& error) {
    throw InputError("cannot use " + shown(path) + ": " + error.what());
  } catch (const InputError& error) {
    key.state = KeyState::damaged;
    key.problem = "cannot use " + shown(path) + ": " + error.what();
  }
  check_loose_keys([&](const SurveyVisitor& visit) { visit(key); }, checker);
}

}  // namespace

Exit run(const CheckOptions& options, Console& console) {
  Checker checker(options, console);
  std::error_code unreadable;
  if (std::filesystem::is_directory(options.target, unreadable)) {
    check_batch(options.target, checker);
  } else if (const Path part = options.target;
             part.extension() == ".jsonl" && is_regular_file(part, unreadable) && !is_empty(part)) {
    check_loose_keys([&](const SurveyVisitor& visit) { for_each_record(part, visit); }, checker);
    console.say("A part alone does not show whether it has all of its keys; its batch folder does.");
  } else {
    check_key(options.target, checker);
  }
  return checker.conclude();
}

}  // namespace hashgrove::cli
