// crosscheck, kat, params and backends.
#include <unistd.h>

#include "cli/commands.hpp"

namespace hashgrove::cli {
namespace {

struct CrosscheckArguments : api::CrosscheckOptions {
  ReportArguments report;
};

Exit run_crosscheck(const CrosscheckArguments& options, Console& console) {
  const std::optional<api::Report> report = options.report.begin(console);
  Events events = console.events();
  events.on_comparison = [&](const JsonFields& fields) { console.result(fields); };
  const api::CrosscheckResult result = api::crosscheck(options, events);
  std::vector<std::string> again = own_words_without_report();
  if (!options.seed) again.insert(std::ranges::find(again, "--"), {"--seed", to_hex(result.seed)});
  if (report) report->write(result, command_text(again));
  Rows rows = {{"SET", "BACK END", "NODES", "TIME", "RESULT"}};
  for (const api::Comparison& row : result.rows) {
    const char* verdict = row.difference.empty() ? "agrees" : "DIFFERS";
    rows.push_back({row.params, row.backend, std::to_string(row.nodes), duration_text(row.seconds),
                    row.is_baseline ? "baseline" : verdict});
  }
  console.text_result(table(rows));
  for (const api::Comparison& row : result.rows) {
    // The same back ends and threads cut the work into the same launches, on which a fault may depend.
    std::vector<std::string> words = {"crosscheck", "--count", std::to_string(options.count), "--seed",
                                      to_hex(result.seed)};
    // A set that was cut down has no name of its own.
    if (!row.params.ends_with(')')) words.insert(words.begin() + 1, row.params);
    for (const std::string& name : options.skipped) words.insert(words.end(), {"--skip", name});
    if (options.threads > 0) words.insert(words.end(), {"--threads", std::to_string(options.threads)});
    if (!row.difference.empty()) console.say(row.difference + "\nTo reproduce it:\n  " + command_text(words));
  }
  if (result.all_agree)
    console.say("All back ends agree on every node (test seed " + to_hex(result.seed) + ").");
  return answer(result.all_agree);
}

Exit run_kat(api::KnownAnswerOptions& options, Console& console) {
  if (options.files.empty() && isatty(STDIN_FILENO) == 1)
    console.say("Reading lines from the terminal; end with Ctrl-D.");
  if (options.files.empty()) options.files = {"-"};
  std::ranges::transform(options.files, options.files.begin(), input_path);
  Events events = console.events();
  events.on_comparison = [&](const JsonFields& fields) { console.formatted_result(json_line(fields)); };
  const api::KnownAnswerResult lines = api::run_known_answers(options, events);
  std::string summary = std::format("Lines: {} match, {} differ", lines.matched, lines.differed);
  if (lines.computed > 0) summary += std::format(", {} computed with nothing to compare", lines.computed);
  if (lines.unusable > 0) summary += "; " + counted(lines.unusable, "line") + " could not be used";
  console.say(summary + ".");
  return lines.differed == 0 && lines.unusable > 0 ? Exit::bad_input : answer(lines.differed == 0);
}

struct ParamsArguments {
  std::string filter;
  Hardware hardware;
};

std::string estimate_text(double seconds) {
  if (seconds >= 1) return duration_text(seconds);
  const double milliseconds = 1000 * seconds;
  return milliseconds >= 10 ? std::format("{:.0f} ms", milliseconds) : std::format("{:.2g} ms", milliseconds);
}

Exit run_params(const ParamsArguments& arguments, Console& console) {
  Rows rows = {{"SET", "SIGNATURES", "PUBLIC KEY", "SIGNATURE", "WORK", "TIME", "LISTED IN"}};
  for (const api::SetInfo& set : api::describe_sets(arguments.filter, arguments.hardware)) {
    console.result({{"params", set.params},
                    {"signatures", set.signatures},
                    {"stateful", set.is_stateful},
                    {"public_key_bytes", set.public_key_bytes},
                    {"signature_bytes", set.signature_bytes},
                    {"seed_bytes", set.seed_bytes},
                    {"work", std::to_string(set.work)},
                    {"estimated_seconds", set.seconds},
                    {"backend", set.backend},
                    {"listed_in", set.listed_in}});
    rows.push_back({set.params, "2^" + std::to_string(set.signature_count_bits),
                    std::to_string(set.public_key_bytes) + " B", std::to_string(set.signature_bytes) + " B",
                    std::to_string(set.work), estimate_text(set.seconds),
                    set.listed_in.empty() ? "-" : joined(set.listed_in, ", ")});
  }
  console.text_result(table(rows));
  if (!console.json) {
    console.say(
        "WORK is for one key, in SHA-256 compressions. TIME is an estimate for this machine, without sealing "
        "or the disk.\nBoth are for one build; by default keygen builds each key twice.\n"
        "For HSS, join up to 8 LMS sets with commas, the top level first.");
  }
  return Exit::done;
}

Exit run_backends(std::monostate /*arguments*/, Console& console) {
  Rows rows = {{"BACK END", "AVAILABLE", "DETAIL"}};
  for (const api::BackendInfo& backend : api::describe_backends()) {
    console.result({{"name", backend.name},
                    {"available", backend.is_available},
                    {"reason", backend.is_available ? "" : backend.detail},
                    {"detail", backend.is_available ? backend.detail : ""}});
    rows.push_back({backend.name, backend.is_available ? "yes" : "no", backend.detail});
  }
  console.text_result(table(rows));
  return Exit::done;
}

void add_crosscheck(Parser& parser) {
  const auto [command, options] = parser.add_command<CrosscheckArguments>(
      "crosscheck", "Give the same throwaway seeds to every back end, and compare every node",
      {"crosscheck --report crosscheck.html",
       "crosscheck XMSS-SHA2_10_256 --count 20 --require cuda --emit answers.jsonl",
       "crosscheck XMSS-SHA2_16_256 --skip reference --skip portable"},
      run_crosscheck);
  add_text(command, "SET", "", options->sets, "Parameter sets (default: a small one for each kind of tree)");
  command->add_option("--count", options->count, "Keys of each set (default: 1)")
      ->type_name("N")
      ->transform(decimal(1, limits::keys_in_crosscheck));
  add_repeated(command, "--require", "BACKEND", options->required,
               "Fail if this back end is unavailable; repeat for more");
  add_repeated(command, "--skip", "BACKEND", options->skipped, "Leave this back end out; repeat for more");
  command
      ->add_option_function<std::string>(
          "--seed", [seed = &options->seed](const std::string& hex) { *seed = hex_argument("--seed", hex); },
          "Repeat the run that printed this test seed")
      ->type_name("HEX")
      ->transform(user_text());
  add_text(command, "--emit", "FILE", options->emit,
           "Write the seeds and public keys as lines for 'hashgrove kat'");
  add_report(command, options->report);
  add_threads(command, options->threads);
}

void add_kat(Parser& parser) {
  const auto [command, options] = parser.add_command<api::KnownAnswerOptions>(
      "kat", "Compute keys, signatures and exports from seeds, and compare them with known answers",
      {"kat answers.jsonl --backend cuda", "kat --only XMSS-SHA2_10 < answers.jsonl"}, run_kat);
  add_text(command, "FILE", "", options->files,
           "JSON Lines, as the manual describes them (default: standard input)");
  add_repeated(command, "--only", "TEXT", options->only,
               "Keep the lines whose params contain TEXT; repeat to narrow");
  add_backend(command, options->hardware);
}

void add_listings(Parser& parser) {
  const auto [params, options] = parser.add_command<ParamsArguments>(
      "params", "List parameter sets, with their sizes, work, time and standards",
      {"params", "params SLH-DSA --json", "params 15/4,10/8"}, run_params);
  add_text(params, "FILTER", "", options->filter,
           "A part of the sets' names, or a whole name in any spelling");
  add_backend(params, options->hardware);
  parser.add_command<std::monostate>("backends", "List what this machine offers, and why not the rest",
                                     {"backends"}, run_backends);
}

}  // namespace

void add_audit_commands(Parser& parser) {
  add_crosscheck(parser);
  add_kat(parser);
  add_listings(parser);
}

}  // namespace hashgrove::cli
