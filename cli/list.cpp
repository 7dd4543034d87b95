#include "cli/commands.hpp"
#include "cli/shared.hpp"
#include "host/batch/survey.hpp"
#include "host/util/text.hpp"

namespace hashgrove::cli {

Exit run(const ListOptions& options, Console& console) {
  const Folder folder = Folder::open(options.folder);
  const BatchDescription description = read_description(folder);
  std::uint64_t listed = 0;
  bool sound = true;
  survey(folder, description, [&](const SurveyedKey& key) {
    sound = sound && key.state == KeyState::good;
    if (key.state != KeyState::good && key.state != KeyState::missing) console.say(key.problem);
    if (!key.record) return;
    ++listed;
    console.result(key_fields(*key.record),
                   key.id + "\t" + key.record->params() + "\t" + to_hex(as_bytes(key.record->public_key())));
  });
  if (listed == description.ids.size()) return sound ? Exit::done : Exit::answer_is_no;
  console.say("The batch is incomplete: that is " + std::to_string(listed) + " of its " +
              counted(description.ids.size(), "key") + ".");
  return Exit::answer_is_no;
}

}  // namespace hashgrove::cli
