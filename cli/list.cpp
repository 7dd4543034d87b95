#include "cli/commands.hpp"
#include "cli/shared.hpp"
#include "host/batch/survey.hpp"
#include "host/formats/csv.hpp"
#include "host/util/text.hpp"

namespace hashgrove::cli {
namespace {

Exit list_missing(const Folder& folder, const BatchDescription& description, Console& console) {
  std::uint64_t missing = 0;
  console.text_result("id,params");
  const auto visit = [&](const SurveyedKey& key) {
    if (key.state != KeyState::missing || !key.index) return;
    ++missing;
    const std::string& set = description.set_of(*key.index).name;
    console.result({{"id", key.id}, {"params", set}}, csv_cell(key.id) + "," + csv_cell(set));
  };
  survey(folder, description, visit, {.needs_records = false});
  if (missing > 0 && description.batch.command() == "keygen")
    console.say(
        "Finish this batch, or make these keys in another, but not both: they would get two keys each.");
  return missing == 0 ? Exit::done : Exit::answer_is_no;
}

}  // namespace

Exit run(const ListOptions& options, Console& console) {
  if (options.csv && console.json) throw InputError("give --csv or --json, not both");
  const Folder folder = Folder::open(options.folder);
  const BatchDescription description = read_description(folder);
  if (options.missing) return list_missing(folder, description, console);
  std::uint64_t listed = 0;
  std::uint64_t taken_away = 0;
  bool sound = true;
  if (options.csv) console.text_result("id,params,public_key");
  survey(folder, description, [&](const SurveyedKey& key) {
    sound = sound && key.state == KeyState::good;
    // Whole parts are taken away, and would print a line for each key.
    const bool said_enough = key.state == KeyState::taken_away && ++taken_away > 10;
    if (key.state != KeyState::good && key.state != KeyState::missing && !said_enough)
      console.say(key.problem);
    if (!key.record) return;
    ++listed;
    std::vector<std::string> cells = {key.id, key.record->params(),
                                      to_hex(as_bytes(key.record->public_key()))};
    if (options.csv) std::ranges::transform(cells, cells.begin(), csv_cell);
    console.result(key_fields(*key.record), joined(cells, options.csv ? "," : "\t"));
  });
  if (listed == description.ids.size()) return sound ? Exit::done : Exit::answer_is_no;
  console.say("The batch is incomplete: that is " + std::to_string(listed) + " of its " +
              counted(description.ids.size(), "key") + ".");
  return Exit::answer_is_no;
}

}  // namespace hashgrove::cli
