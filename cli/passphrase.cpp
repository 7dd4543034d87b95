#include <unistd.h>
#include <algorithm>

#include "cli/passphrase.hpp"
#include "cli/process.hpp"
#include "cli/terminal.hpp"

namespace hashgrove::cli {
namespace {

using Purpose = PassphraseQuestion::Purpose;

std::string remedy_without_terminal(Purpose purpose, const Fields& context) {
  if (purpose == Purpose::begin_sealing || purpose == Purpose::go_on_sealing)
    return "give " + context.at("sealing") + "-file";
  if (purpose == Purpose::open_maker) return "give " + context.at("maker_option") + "-passphrase-file";
  if (purpose == Purpose::open_keys)
    return "give --passphrase-file, or --identity if the keys have another recipient";
  return context.contains("sealing") && !context.contains("resealing") ? "give --to with its .pub file"
                                                                       : "give --passphrase-file";
}

/// Returns what is wrong with the typing, if the person should try again. An empty answer may be one.
std::string read_answer(const Terminal& terminal, const std::string& prompt, bool may_be_empty,
                        std::optional<Passphrase>& answer) {
  std::string fault;
  terminal.read_secret(prompt, [&](std::string_view line) {
    try {
      if (!line.empty() || !may_be_empty) answer.emplace(line);
    } catch (const InputError& error) {
      if (line.empty()) throw;
      fault =
          error.what() +
          std::string(line.find('\033') == std::string_view::npos ? "" : "; arrow keys leave them, unseen");
    }
  });
  return fault;
}

}  // namespace

void PassphraseSource::fill_in(std::optional<Passphrase>& passphrase, bool& ask) const {
  forbid_memory_dumps();
  // Reading standard input as a file would echo.
  ask = prompt || (file && input_path(*file) == standard_input && isatty(STDIN_FILENO) == 1);
  if (file && !ask) passphrase = Passphrase::load(input_path(*file));
}

std::optional<MakerKey> MakerArguments::settle(Console& console, const std::string& option) const {
  if (!key) return std::nullopt;
  forbid_memory_dumps();
  console.context["maker_option"] = option;
  return MakerKey{
      *key, certificate,
      passphrase_file ? std::optional(Passphrase::load(input_path(*passphrase_file))) : std::nullopt};
}

std::optional<Passphrase> ask_passphrase(const PassphraseQuestion& question, Console& console) {
  constexpr int most_slips = 3;
  if (question.is_optional && !Terminal::is_attended()) return std::nullopt;
  const bool is_new = question.purpose == Purpose::begin_sealing;
  const Terminal terminal;
  if (!terminal.is_open()) {
    throw InputError("there is no terminal on which to ask for " +
                         (is_new ? "a new passphrase" : "the passphrase of " + question.subject) + "; " +
                         remedy_without_terminal(question.purpose, console.context),
                     Code::passphrase_needed);
  }
  if (question.attempt > 1) console.say("Wrong passphrase. Try again.");
  const std::string prompt =
      is_new ? "New passphrase: "
             : "Passphrase of " + question.subject + (question.is_optional ? " (Enter skips): " : ": ");
  for (int slips = 1;; ++slips) {
    std::optional<Passphrase> first;
    std::optional<Passphrase> second;
    std::string fault = read_answer(terminal, prompt, question.is_optional, first);
    if (is_new && first) {
      read_answer(terminal, "The same again: ", true, second);
      if (!second || !std::ranges::equal(first->bytes(), second->bytes()))
        fault = "the two passphrases differ";
    }
    if (fault.empty()) return first;
    if (slips == most_slips) throw InputError(fault);
    console.say("Try again: " + fault + ".");
  }
}

}  // namespace hashgrove::cli
