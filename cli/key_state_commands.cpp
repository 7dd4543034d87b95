// activate, retire, fragment and ledger.
#include "cli/commands.hpp"

namespace hashgrove::cli {
namespace {

struct ActivateArguments : KeyArguments {
  bool unused = false;
  std::optional<std::uint64_t> from;
};

Exit run_activate(ActivateArguments& arguments, Console& console) {
  const api::KeyAccess& key = arguments.for_opening(console);
  const auto activate = [&] {
    if (arguments.from) return api::activate_from(key, *arguments.from, console.events());
    return arguments.unused ? api::activate_unused(key, console.events()) : api::status(key);
  };
  const api::KeyStatus status = activate();
  JsonFields fields = key_fields(status.key);
  if (status.state == api::KeyState::stateless) {
    console.result(fields, status.key.params + " keeps no state, so the key signs without being activated.");
    return Exit::done;
  }
  if (!arguments.unused && !arguments.from) {
    throw InputError(
        "say where the key stands: --unused if no copy of it has ever signed, or else --from with an index "
        "above every one that it has used",
        Code::bad_usage);
  }
  const std::string next_index = std::to_string(status.next_index.value_or(0));
  fields.insert(fields.end(), {{"next_index", next_index},
                               {"signatures_left", std::to_string(status.signatures_left)},
                               {"ledger", status.ledger.native()}});
  console.result(fields, std::format("Activated {} from index {}, with {} left.", arguments.name(),
                                     next_index, counted(status.signatures_left, "signature")));
  console.say("The ledger is " + shown(status.ledger) +
              ". It needs no backup, since a restored one does not sign.");
  return Exit::done;
}

Exit run_retire(const KeyArguments& arguments, Console& console) {
  console.result(key_fields(api::retire(arguments.access, console.events()).key),
                 "Retired " + arguments.name() + ". Its signatures stay valid.");
  return Exit::done;
}

struct FragmentArguments : KeyArguments {
  Path to;
  Path out;
};

Exit run_fragment(FragmentArguments& arguments, Console& console) {
  constexpr unsigned most_named = 20;
  Events events = console.events();
  events.on_key = [&, named = 0U](const KeyInfo& key) mutable {
    if (++named <= most_named)
      console.say("Key: " + in_quotes(key.id) + ", whose public key is " + to_hex(key.public_key));
  };
  const api::PassedOn passed =
      api::pass_fragments(arguments.for_opening(console), arguments.to, arguments.out, events);
  console.result({{"file", arguments.out.native()},
                  {"fragments", static_cast<std::uint32_t>(passed.keys)},
                  {"officer", passed.officer},
                  {"passed_to", passed.passed_to}},
                 "Wrote " + counted(passed.keys, "fragment") + " to " + shown(arguments.out) +
                     ", for the identity " + passed.passed_to + ".");
  console.say(
      "Compare that fingerprint with its owner before you send the file: a fragment cannot be taken back.");
  return Exit::done;
}

struct LedgerArguments {
  std::string step;
  std::optional<Path> ledger;
  std::optional<std::string> head;
};

Exit run_history(const LedgerArguments& arguments, Console& console) {
  const auto show = [&](const HistoryEntry& entry) {
    const bool has_signed = !entry.digest.empty();
    console.result(
        {{"number", std::to_string(entry.number)},
         {"time", entry.time},
         {"user", entry.user},
         {"event", entry.event},
         {"id", entry.id},
         {"public_key", to_hex(entry.public_key)},
         {"first_index", std::to_string(entry.first_index)},
         {"index", std::to_string(entry.index)},
         {"next_index", std::to_string(entry.next_index)},
         {"digest", entry.digest},
         {"link", entry.link}},
        std::format("{}  {}  {}  {}  {}  {}", entry.number, printable(entry.time), printable(entry.user),
                    in_quotes(entry.id), printable(entry.event),
                    has_signed ? std::format("index {}  sha256 {}", entry.index, printable(entry.digest))
                               : std::format("next index {}", entry.next_index)));
  };
  const ChainVerdict verdict = api::ledger_history(arguments.ledger, show, arguments.head);
  if (verdict.ok() && verdict.entries == 0)
    console.say("The ledger has no history yet. It begins with its next change.");
  return show_chain(verdict, console);
}

Exit run_ledger(const LedgerArguments& arguments, Console& console) {
  if (arguments.step == "history") return run_history(arguments, console);
  if (arguments.head) throw InputError("only 'ledger history' takes --head", Code::bad_usage);
  const bool releasing = arguments.step == "release";
  const api::LedgerChange change =
      releasing ? api::release_ledger(arguments.ledger) : api::adopt_ledger(arguments.ledger);
  const JsonFields fields = {{"ledger", change.ledger.native()}, {"released", releasing}};
  const std::string ledger = shown(change.ledger);
  if (!releasing) {
    console.result(fields, change.changed ? "Adopted " + ledger + ". Keep no other copy of it."
                                          : ledger + " needs no adoption.");
    return Exit::done;
  }
  console.result(fields, "Released " + ledger + ", which signs no more until it is adopted.");
  console.say("Move it, with the folder " + shown(change.ledger.filename().native() + ".spent") +
              " beside it, and run 'hashgrove ledger adopt' there.");
  return Exit::done;
}

}  // namespace

void add_key_state_commands(Parser& parser) {
  const auto [activate, activating] = parser.add_command<ActivateArguments>(
      "activate", "Enter an XMSS, LMS or HSS key in the ledger, so that it can sign",
      {"activate keys/key-000001.key --unused", "activate firmware.key --from 5000 --identity alice.pem"},
      run_activate);
  add_key(activate, activating->access.key, activating->access.id);
  add_opening(activate, *activating);
  add_ledger(activate, activating->access.ledger);
  CLI::Option* unused =
      activate->add_flag("--unused", activating->unused, "No copy of this key or share has ever signed");
  activate
      ->add_option("--from", activating->from,
                   "It has never signed with this index or a higher one, and will sign nowhere else")
      ->type_name("INDEX")
      ->transform(decimal(0, UINT64_MAX))
      ->excludes(unused);

  const auto [retire, retiring] =
      parser.add_command<KeyArguments>("retire", "Stop an XMSS, LMS or HSS key from ever signing again",
                                       {"retire firmware.key --for-good"}, run_retire);
  add_key(retire, retiring->access.key, retiring->access.id);
  retire->add_flag("--for-good", "Confirm it, since nothing can undo it")
      ->required()
      ->disable_flag_override();
  add_ledger(retire, retiring->access.ledger);

  const auto [ledger, moving] = parser.add_command<LedgerArguments>(
      "ledger", "Print and verify what a ledger's keys have signed, or move it to another disk",
      {"ledger history", "ledger release", "ledger adopt --ledger /srv/signing/ledger.db"}, run_ledger);
  ledger->add_option("STEP", moving->step, "history; or release before a move, and adopt after it")
      ->type_name("")
      ->required()
      ->check(CLI::IsMember({"history", "release", "adopt"}).description(""));
  add_ledger(ledger, moving->ledger);
  add_text(ledger, "--head", "HEX", moving->head,
           "A head that an earlier history printed, which must still be in the chain");

  const auto [fragment, passing] = parser.add_command<FragmentArguments>(
      "fragment", "Pass your fragment of a key with a quorum on to whoever is to open it",
      {"fragment root/firmware.key --identity alice.pem --to signer.pem.pub --out alice.fragment"},
      run_fragment);
  add_key(fragment, passing->access.key, passing->access.id, "KEY|DIR",
          "A .key file, or a batch for all of its keys");
  add_opening(fragment, *passing, /*with_fragments=*/false);
  add_text(fragment, "--to", "RECIPIENT", passing->to,
           "The public key or certificate of whoever is to open it")
      ->required();
  add_text(fragment, "--out", "FILE", passing->out, "The new file")->required();
}

}  // namespace hashgrove::cli
