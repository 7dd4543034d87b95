#include "host/batch/unpack.hpp"

#include "cli/commands.hpp"
#include "cli/process.hpp"
#include "cli/shared.hpp"
#include "host/util/text.hpp"

namespace hashgrove::cli {

Exit run(const UnpackOptions& options, Console& console) {
  constexpr std::uint64_t most_problems_named = 20;
  ignore_broken_pipes();
  std::uint64_t problems = 0;
  std::optional<ProgressBar> bar;
  bool any_stateful = false;
  const KeyListener print = key_printer(console);
  const Stored stored = unpack({options.source, options.ids, options.out},
                               {.written =
                                    [&](const v1::KeyRecord& record) {
                                      any_stateful =
                                          any_stateful || find_parameter_set(record.params()).stateful();
                                      if (print) print(record);
                                    },
                                .problem =
                                    [&](const SurveyedKey& key) {
                                      if (++problems <= most_problems_named) console.say(key.problem);
                                    },
                                .progress =
                                    [&](std::uint64_t done, std::uint64_t total) {
                                      if (!bar) bar.emplace(console, total, 0, done);
                                      bar->update(done);
                                    }});
  bar.reset();

  std::string text = "Wrote " + counted(stored.made, "key") + " to " + shown(options.out);
  if (stored.earlier > 0) text += "; " + std::to_string(stored.earlier) + " had been there already";
  text += problems > 0 ? ". It met " + counted(problems, "problem") + "." : ".";
  if (console.json) console.say(text);
  console.text_result(text);
  if (any_stateful)
    console.say("Unpack a stateful key only once: a second copy would not know that this one has signed.");
  return problems == 0 ? Exit::done : Exit::answer_is_no;
}

}  // namespace hashgrove::cli
