// list, check, and the commands that copy keys.
#include <format>
#include "cli/commands.hpp"
#include "cli/process.hpp"

namespace hashgrove::cli {
namespace {

// A batch that has hardly begun, or whose parts were taken away, would otherwise print a line for each id.
constexpr std::uint64_t most_absent_named = 10;

struct ListArguments {
  Path folder;
  bool csv = false;
  bool missing = false;
};

Exit run_list_missing(const Path& folder, Console& console) {
  // The header waits for the batch to be found.
  std::once_flag once;
  const auto header = [&] { std::call_once(once, &Console::text_result, &console, "id,params"); };
  Events events = console.events();
  events.on_finding = [&](const Finding& key) {
    header();
    console.result({{"id", key.id}, {"params", key.params}}, csv_cell(key.id) + "," + csv_cell(key.params));
  };
  const std::uint64_t missing = api::list_missing(folder, events);
  header();
  return answer(missing == 0);
}

Exit run_list(const ListArguments& arguments, Console& console) {
  if (arguments.csv && console.json) throw InputError("give --csv or --json, not both", Code::bad_usage);
  if (arguments.missing) return run_list_missing(arguments.folder, console);
  bool needs_header = arguments.csv;
  const auto header = [&] {
    if (std::exchange(needs_header, false)) console.text_result("id,params,public_key");
  };
  std::uint64_t taken_away = 0;
  Events events = console.events();
  events.on_key = [&](const KeyInfo& key) {
    header();
    std::vector<std::string> cells = {key.id, key.params, to_hex(key.public_key)};
    if (arguments.csv) std::ranges::transform(cells, cells.begin(), csv_cell);
    console.result(key_fields(key), joined(cells, arguments.csv ? "," : "\t"));
  };
  events.on_finding = [&](const Finding& finding) {
    const bool said_enough = finding.condition == Condition::taken_away && ++taken_away > most_absent_named;
    if (finding.condition != Condition::missing && !said_enough) console.say(finding.problem);
  };
  const api::Listing listing = api::list_keys(arguments.folder, events);
  header();
  if (listing.listed < listing.keys)
    console.say("The batch is incomplete: that is " + std::to_string(listing.listed) + " of its " +
                counted(listing.keys, "key") + ".");
  return answer(listing.problems == 0);
}

void add_list(Parser& parser) {
  const auto [command, arguments] = parser.add_command<ListArguments>(
      "list", "Print a batch's ids, sets and public keys",
      {"list keys", "list keys --json", "list keys --csv > keys.csv"}, run_list);
  add_text(command, "DIR", "", arguments->folder, "The batch folder")->required();
  command->add_flag("--csv", arguments->csv, "Print CSV with a header, in which no id can become a formula");
  command->add_flag("--missing", arguments->missing, "Print the ids that have no key yet, as a manifest");
}

struct CheckArguments : KeyArguments {
  api::CheckOptions options;
  ReportArguments report;
};

std::string statement_text(const api::StatementInfo& statement) {
  const std::string tenant = statement.tenant.empty() ? "" : " for the tenant " + in_quotes(statement.tenant);
  return std::format(
      "{} by {} ({}){}: {}, stated at {}, sealed to {}{}{}.",
      statement.resealed_from.empty() ? "Made" : "Resealed", in_quotes(statement.subject), statement.maker,
      tenant, counted(statement.keys, "key"), statement.time,
      statement.quorum > 0 ? std::format("any {} of ", statement.quorum) : "",
      statement.recipients.empty() ? "no one recipient" : printable(joined(statement.recipients, " and ")),
      statement.has_other_recipients ? ", and some keys to others" : "");
}

Exit run_check(CheckArguments& arguments, Console& console) {
  std::map<std::string, std::uint64_t> seen;
  Events events = console.events();
  events.on_finding = [&](const Finding& finding) {
    const std::string state = name_of(finding.condition);
    const bool said_enough =
        ++seen[state] > most_absent_named && (state == "missing" || state == "taken_away");
    console.result({{"id", finding.id}, {"state", state}, {"problem", finding.problem}},
                   said_enough ? "" : finding.problem);
  };
  const api::KeyAccess& keys =
      arguments.for_opening(console, {arguments.report.signer.passphrase_file.value_or("")});
  const std::optional<api::Report> report = arguments.report.begin(console);
  const api::CheckResult result = api::check(keys, arguments.options, events);
  if (report) report->write(result, command_text(own_words_without_report()));
  std::vector<std::string> makers;
  for (const api::StatementInfo& statement : result.statements) {
    if (result.maker != api::MakerVerdict::verified) break;
    makers.push_back(statement.maker);
    console.text_result(statement_text(statement));
  }
  if (result.ok() && keys.key.extension() == ".proof")
    console.result(key_fields(result.first_keys.at(0)), "It proves " + in_quotes(result.first_keys[0].id) +
                                                            ", whose public key is " +
                                                            to_hex(result.first_keys[0].public_key) + ".");
  std::string text = (result.ok() ? "OK: " : "FAILED: ") + counted(result.keys, "key") +
                     (result.ok() ? ", complete and undamaged" : "");
  for (const auto& [state, count] : result.problems) text += ", " + std::to_string(count) + " " + state;
  std::ranges::replace(text, '_', ' ');
  if (result.could_open)
    text += std::format("; {} opened, {} rebuilt from the seed", result.opened, result.rebuilt);
  console.result({{"ok", result.ok()},
                  {"keys", static_cast<std::uint32_t>(result.keys)},
                  {"opened", static_cast<std::uint32_t>(result.opened)},
                  {"rebuilt", static_cast<std::uint32_t>(result.rebuilt)},
                  {"statement", api::name_of(result.maker)},
                  {"makers", makers}},
                 text + ".");
  return answer(result.ok());
}

void add_check(Parser& parser) {
  const auto [command, arguments] = parser.add_command<CheckArguments>(
      "check", "Say whether a batch or key is complete and undamaged, and rebuild it from its seeds",
      {"check keys", "check keys --identity alice.pem --sample 10",
       "check keys/key-000001.key --backend reference",
       "check keys --maker maker.pem.crt --report check.html"},
      run_check);
  add_key(command, arguments->access.key, arguments->access.id, "DIR|KEY",
          "A batch folder, a .key file or a part; with --maker, also a .pub or .proof file");
  add_opening(command, *arguments);
  command
      ->add_option("--sample", arguments->options.sample,
                   "Open every key, but rebuild only this many, chosen at random")
      ->type_name("N")
      ->transform(decimal(0, limits::keys_in_batch));
  add_known_makers(command, "--maker", arguments->options.makers,
                   "Fail unless this maker has signed for every key");
  add_repeated(command, "--to", "RECIPIENT", arguments->options.recipients,
               "Fail if a key is sealed to any other: a public key or a fingerprint; repeat for more");
  add_text(command, "--proof", "FILE", arguments->options.proof,
           "The proof of one key (default: ID.proof beside it)");
  add_report(command, arguments->report);
  add_backend(command, arguments->options.hardware);
}

struct CopyArguments : KeyArguments {
  Path out;
  std::vector<std::string> ids;  // of unpack and prove
  api::ResealOptions reseal;
  SealingArguments new_passphrase;
  MakerArguments maker;
};

/// `verb` and `place` are as in "Wrote 3 keys to".
Exit show_copies(const api::CopyResult& result, const std::string& verb, const std::string& place,
                 const Path& out, Console& console) {
  std::string text = verb + " " + counted(result.written, "key") + " " + place + " " + shown(out);
  if (result.earlier > 0) text += "; " + std::to_string(result.earlier) + " had been there already";
  if (result.left > 0)
    text += ". NOT " + (verb == "Wrote" ? "written" : CLI::detail::to_lower(verb)) + ": " +
            counted(result.left, "key");
  console.summary(text +
                  (result.problems > 0 ? ". It met " + counted(result.problems, "problem") + "." : "."));
  if (result.unvouched > 0) {
    console.say("Of stateful keys or shares, " + std::to_string(result.unvouched) +
                " may have another copy by now, and can be activated only with --from. 'hashgrove inspect' "
                "says why.");
  }
  return answer(result.problems == 0);
}

Exit run_unpack(const CopyArguments& arguments, Console& console) {
  const Path& source = arguments.access.key;
  const Events events = copying_events(console);
  return show_copies(arguments.ids.empty() ? api::unpack_all(source, arguments.out, events)
                                           : api::unpack(source, arguments.ids, arguments.out, events),
                     "Wrote", "to", arguments.out, console);
}

Exit run_prove(const CopyArguments& arguments, Console& console) {
  return show_copies(api::prove(arguments.access.key, arguments.ids, arguments.out, copying_events(console)),
                     "Proved", "in", arguments.out, console);
}

Exit run_hand_over(const CopyArguments& arguments, Console& console) {
  return show_copies(api::hand_over(arguments.access, arguments.out, copying_events(console)), "Handed over",
                     "to", arguments.out, console);
}

Exit run_reseal(CopyArguments& arguments, Console& console) {
  const api::KeyAccess& keys = arguments.for_opening(
      console, {arguments.new_passphrase.file.value_or(""), arguments.maker.passphrase_file.value_or("")});
  console.context = {{"sealing", "--new-passphrase"}, {"resealing", ""}};
  arguments.new_passphrase.fill_in_for(arguments.reseal);
  arguments.reseal.maker = arguments.maker.settle(console, "--maker");
  const api::CopyResult result = api::reseal(keys, arguments.out, arguments.reseal, copying_events(console));
  const Exit status = show_copies(result, "Resealed", "into", arguments.out, console);
  const std::string check = arguments.reseal.passphrase || arguments.reseal.ask_passphrase
                                ? command_text({"check", arguments.out, "--passphrase"})
                                : command_text({"check", arguments.out, "--identity", "IDENTITY"});
  console.say("Before you give up the originals, see that the new copies open" +
              (result.is_batch ? ":\n  " + check : ", with 'hashgrove check' on each .key file."));
  return status;
}

void add_copying(Parser& parser) {
  const auto [unpack, unpacking] = parser.add_command<CopyArguments>(
      "unpack", "Write packed keys as files of their own",
      {"unpack lot SN-0042 --out one", "unpack lot --out all", "unpack lot/part-000003.jsonl --out some"},
      run_unpack);
  add_text(unpack, "DIR|PART", "", unpacking->access.key, "A batch folder, or one of its parts")->required();
  add_text(unpack, "ID", "", unpacking->ids, "Which keys (default: all)");
  add_text(unpack, "--out", "DIR", unpacking->out, "Where ID.key and ID.pub go")->required();

  const auto [prove, proving] = parser.add_command<CopyArguments>(
      "prove", "Write proofs of who made single keys, which hold without the rest of their batch",
      {"prove lot SN-0042 --out proofs", "prove lot --out proofs"}, run_prove);
  add_text(prove, "DIR|KEY", "", proving->access.key, "A batch that has a statement, or a .key file in one")
      ->required();
  add_text(prove, "ID", "", proving->ids, "Which keys (default: all)");
  add_text(prove, "--out", "DIR", proving->out, "Where ID.proof and ID.pub go")->required();

  const std::string source = "A batch, a folder of .key files, or one of those";
  const auto [hand_over, handing] = parser.add_command<CopyArguments>(
      "hand-over", "Copy keys for another machine, and record here that they have gone",
      {"hand-over root/firmware.key --out /media/stick", "hand-over keys/share-2 --out for-lima"},
      run_hand_over);
  add_key(hand_over, handing->access.key, handing->access.id, "DIR|KEY", source);
  add_text(hand_over, "--out", "DIR", handing->out, "Where the copies go")->required();
  add_ledger(hand_over, handing->access.ledger);

  const auto [reseal, resealing] = parser.add_command<CopyArguments>(
      "reseal", "Write a batch or key again, for other recipients or a new passphrase",
      {"reseal keys --identity old.pem --to new.pem.pub --out keys-2",
       "reseal root/firmware.key --new-passphrase --out root-2"},
      run_reseal);
  add_key(reseal, resealing->access.key, resealing->access.id, "DIR|KEY", source);
  add_text(reseal, "--out", "DIR", resealing->out, "Where the new copies go")->required();
  add_opening(reseal, *resealing);
  add_repeated(
      reseal, "--to", "RECIPIENT", resealing->reseal.recipients,
      "A public key or certificate that can open the new copies; repeat for more. No earlier one is kept");
  add_repeated(reseal, "--share-to", "RECIPIENT", resealing->reseal.share_recipients,
               "For keys in shares: give this once for each share, in order");
  add_sealing(reseal, "--new-passphrase", resealing->new_passphrase, resealing->reseal.costs);
  add_quorum(reseal, resealing->reseal.quorum);
  add_maker(reseal, "--maker", resealing->maker,
            "Check the originals' statement, and sign one for the copies");
  add_known_makers(reseal, "--made-by", resealing->reseal.earlier_makers,
                   "The originals' maker, if it is another");
}

}  // namespace

Events copying_events(Console& console) {
  constexpr std::uint64_t most_named = 20;
  ignore_broken_pipes();
  Events events = console.events();
  events.on_finding = [&console, named = std::make_shared<std::uint64_t>()](const Finding& finding) {
    if (++*named <= most_named) console.say(finding.problem);
  };
  return events;
}

void add_batch_commands(Parser& parser) {
  add_list(parser);
  add_check(parser);
  add_copying(parser);
}

}  // namespace hashgrove::cli
