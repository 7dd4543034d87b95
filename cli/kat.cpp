#include <unistd.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <ranges>

#include "cli/commands.hpp"
#include "cli/shared.hpp"
#include "host/keygen/pipeline.hpp"
#include "host/limits.hpp"
#include "host/storage/files.hpp"
#include "host/util/text.hpp"
#include "kernels/errors.hpp"

namespace hashgrove::cli {
namespace {

using Json = nlohmann::json;

std::optional<std::string> text_field(const Json& line, const std::string& name) {
  const auto found = line.find(name);
  if (found == line.end() || found->is_null()) return std::nullopt;
  if (!found->is_string()) throw InputError("its " + name + " is not a string");
  return found->get<std::string>();
}

std::optional<Bytes> hex_field(const Json& line, const std::string& name) {
  const std::optional<std::string> hex = text_field(line, name);
  if (!hex) return std::nullopt;
  std::optional<Bytes> bytes = from_hex(trimmed(*hex));
  if (!bytes) throw InputError("its " + name + " is not an even number of hex digits");
  return bytes;
}

class KnownAnswers {
 public:
  KnownAnswers(const KatOptions& options, Console& console) : options_(options), console_(console) {}

  void run_file(const std::string& name, ByteView text) {
    std::uint64_t number = 0;
    for (const auto range : std::views::split(as_text(text), '\n')) {
      const std::string where = name + ", line " + std::to_string(++number) + ": ";
      const std::string_view line = trimmed({range.begin(), range.end()});
      if (line.empty()) continue;
      JsonFields answer;
      if (const std::string error = try_line(line, answer); !error.empty()) {
        ++unusable_;
        answer.emplace_back("error", error);
        console_.say(where + error);
      } else if (std::ranges::count(answer, JsonFields::value_type("match", false)) > 0) {
        console_.say(where + "the public key differs");
      }
      if (!answer.empty()) console_.result(answer);
    }
  }

  Exit conclude() {
    if (matched_ + differed_ + computed_ + unusable_ == 0) {
      if (partly_checked_ > 0)
        throw InputError("no line has a seed, and this version checks only public keys");
      throw InputError(options_.only.empty()
                           ? "the input has no lines"
                           : "no line's params contain " + in_quotes(joined(options_.only, "' and '")));
    }
    std::string summary =
        "Public keys: " + std::to_string(matched_) + " match, " + std::to_string(differed_) + " differ";
    if (computed_ > 0) summary += ", " + std::to_string(computed_) + " computed with nothing to compare";
    if (unusable_ > 0) summary += "; " + counted(unusable_, "line") + " could not be used";
    if (partly_checked_ > 0)
      summary +=
          "; the signatures or private keys of " + counted(partly_checked_, "line") + " were not checked";
    console_.say(summary + ".");
    if (differed_ > 0) return Exit::answer_is_no;
    return unusable_ > 0 ? Exit::bad_input : Exit::done;
  }

 private:
  struct Question {
    ParameterSet set;
    Bytes seed;
    std::optional<Bytes> public_key;
    std::vector<std::string> unchecked;
  };

  /// Returns what is wrong with the line, if anything. A line that --only drops gets no answer.
  std::string try_line(std::string_view text, JsonFields& answer) {
    std::optional<Question> question;
    try {
      question = read_question(text, answer);
    } catch (const InputError& error) {
      return error.what();
    }
    if (question) answer_question(*question, answer);
    return "";
  }

  std::optional<Question> read_question(std::string_view text, JsonFields& answer) {
    const Json line = Json::parse(text, nullptr, false);
    if (!line.is_object()) throw InputError("it is not a JSON object");
    const std::optional<std::string> params = text_field(line, "params");
    if (!params) throw InputError("it has no params");
    const auto is_in_params = [&](const std::string& part) { return name_contains(*params, part); };
    if (!std::ranges::all_of(options_.only, is_in_params)) return std::nullopt;
    answer.emplace_back("params", *params);

    const ParameterSet set = find_parameter_set(*params);
    answer.back().second = set.name;
    const std::optional<Bytes> seed = hex_field(line, "seed");
    if (!seed && hex_field(line, "signature") && hex_field(line, "message") &&
        hex_field(line, "public_key")) {
      answer.emplace_back("unchecked", std::vector<std::string>{"valid"});
      ++partly_checked_;
      return std::nullopt;
    }
    if (!seed) throw InputError("it has no seed");
    if (seed->size() != set.seed_bytes()) {
      throw InputError("its seed has " + counted(seed->size(), "byte") + ", and " + set.name + " takes " +
                       std::to_string(set.seed_bytes()));
    }
    Question question{set, *seed, hex_field(line, "public_key"), {}};
    if (line.contains("message") || line.contains("signature")) question.unchecked.emplace_back("signature");
    if (line.contains("format") || line.contains("private_key"))
      question.unchecked.emplace_back("private_key");
    return question;
  }

  void answer_question(const Question& question, JsonFields& answer) {
    const TreeKind kind = question.set.kind;
    if (!engines_.contains(kind))
      engines_.emplace(kind, open_engine(options_.backend, kind, CheckLevel::sample, console_));
    Bytes public_key;
    ProgressBar bar(console_, 1, question.set.tree_height());
    build_keys(
        engines_.at(kind),
        {.set = question.set,
         .count = 1,
         .seeds = [&](std::uint64_t,
                      std::span<std::uint8_t> seed) { std::ranges::copy(question.seed, seed.begin()); },
         .deliver = [&](std::span<const BuiltKey> keys) { public_key = keys[0].public_key; }},
        {.progress = [&](std::uint64_t leaves) { bar.update(leaves); }});

    answer.emplace_back("public_key", to_hex(public_key));
    if (question.public_key) {
      const bool match = *question.public_key == public_key;
      answer.emplace_back("match", match);
      ++(match ? matched_ : differed_);
    } else {
      ++computed_;
    }
    if (!question.unchecked.empty()) {
      answer.emplace_back("unchecked", question.unchecked);
      ++partly_checked_;
    }
  }

  const KatOptions& options_;
  Console& console_;
  std::map<TreeKind, Engine> engines_;
  std::uint64_t matched_ = 0;
  std::uint64_t differed_ = 0;
  std::uint64_t computed_ = 0;
  std::uint64_t unusable_ = 0;
  std::uint64_t partly_checked_ = 0;
};

}  // namespace

Exit run(const KatOptions& options, Console& console) {
  console.json = true;
  if (options.files.empty() && isatty(STDIN_FILENO) == 1)
    console.say("Reading lines from the terminal; end with Ctrl-D.");
  // All are read first, so that a misspelt name is found before any work.
  std::vector<std::pair<std::string, Bytes>> inputs;
  for (const std::string& file : options.files.empty() ? std::vector<std::string>{"-"} : options.files) {
    const bool piped = file == "-";
    inputs.emplace_back(
        piped ? "standard input" : shown(file),
        plain_text<Bytes>(read_file(piped ? standard_input : file, limits::known_answer_file_bytes)));
  }
  KnownAnswers answers(options, console);
  for (const auto& [name, text] : inputs) answers.run_file(name, text);
  return answers.conclude();
}

}  // namespace hashgrove::cli
