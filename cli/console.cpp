#include "cli/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <format>

#include "cli/passphrase.hpp"

namespace hashgrove::cli {
namespace {

constexpr const char* erase_line = "\r\033[K";

/// Failures show in ferror(), which flush() looks at.
void put(std::FILE* stream, const std::string& text) {
  std::ignore = std::fwrite(text.data(), 1, text.size(), stream);
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

constexpr double seconds_before_first_line = 15;
constexpr double most_seconds_between_lines = 600;

bool can_draw() {
  const char* terminal = secure_getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::string shell_word(const std::string& word) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:@,";
  if (!word.empty() && word.find_first_not_of(plain) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char c : printable(word)) quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return quoted + "'";
}

/// People type a token where its file belongs, and errors quote arguments.
std::string without_tokens(std::string message) {
  constexpr std::string_view prefix = "hgt_";
  constexpr std::size_t least_digits = 32;
  for (std::size_t at = 0; (at = message.find(prefix, at)) != std::string::npos;) {
    at += prefix.size();
    const std::size_t digits =
        std::min(message.find_first_not_of("0123456789abcdef", at), message.size()) - at;
    if (digits >= least_digits)
      message.replace(at, digits, "... (a token; put it in a file, for --token-file)");
  }
  // Every JWT starts so.
  for (std::size_t at = 0; (at = message.find("eyJ", at)) != std::string::npos;) {
    at += 3;
    const std::size_t length = std::min(message.find_first_of(" '\"", at), message.size()) - at;
    if (length >= least_digits)
      message.replace(at, length, "... (a token; put it in a file, for --token-file)");
  }
  return message;
}

/// The same goes for a database's URL after a misspelt option. Where its password ends cannot be known.
std::string without_database_urls(std::string message) {
  for (const std::string_view scheme : {"postgresql://", "postgres://"}) {
    for (std::size_t at = 0; (at = message.find(scheme, at)) != std::string::npos;) {
      at += scheme.size();
      const std::size_t last_sign = message.find_last_of("@=");
      const std::size_t from = last_sign == std::string::npos ? at : std::max(at, last_sign);
      if (at < message.size())
        message.replace(at, std::min(message.find_first_of(" '\n", from), message.size()) - at, "...");
    }
  }
  return message;
}

/// After a whole sentence or a list of lines, the hint is a sentence of its own.
std::string with_hint(const std::string& text, std::string hint) {
  if (hint.empty()) return text;
  const bool has_lines = text.find('\n') != std::string::npos;
  if (!has_lines && !text.ends_with('.')) return text + "; " + hint;
  hint[0] = static_cast<char>(std::toupper(hint[0]));
  return text + (has_lines ? "\n" : " ") + hint + ".";
}

}  // namespace

std::string table(const Rows& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::vector<std::string> lines;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i)
      line.append(row[i]).append(widths[i] + 2 - row[i].size(), ' ');
    lines.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
  }
  return joined(lines, "\n");
}

std::string duration_text(double seconds) {
  if (seconds < 1) return std::format("{:.3f} s", seconds);
  if (seconds < 60) return std::format("{:.1f} s", seconds);
  const long whole = std::lround(seconds);
  if (whole < 3600) return std::format("{} min {:02} s", whole / 60, whole % 60);
  return std::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string rate_text(double count, double seconds, const std::string& unit) {
  return count >= seconds ? std::format("{:.1f} {}s/s", count / seconds, unit)
                          : duration_text(seconds / count) + " a " + unit;
}

std::string command_text(const std::vector<std::string>& words) {
  // The run script sets this, since the program is then not on the PATH.
  const char* program = secure_getenv("HASHGROVE_COMMAND");
  std::string command = shell_word(program != nullptr ? program : "hashgrove");
  for (const std::string& word : words) command += " " + shell_word(word);
  return command;
}

JsonFields key_fields(const KeyInfo& key) {
  return {{"id", key.id}, {"params", key.params}, {"public_key", to_hex(key.public_key)}};
}

Events Console::events() {
  Events events{.on_note = [this](const Note& note) { say(note); },
                .on_progress = std::bind_front(&Console::show, this),
                .ask_passphrase =
                    [this](const PassphraseQuestion& question) { return ask_passphrase(question, *this); }};
  if (json) events.on_key = [this](const KeyInfo& key) { result(key_fields(key)); };
  return events;
}

void Console::result(const JsonFields& fields, const std::string& text) {
  if (json) {
    write_line(stdout, json_line(fields));
  } else if (!text.empty()) {
    write_line(stdout, text);
  }
}

void Console::text_result(const std::string& text) {
  if (!json) write_line(stdout, text);
}

std::string Console::hint(Code code, Fields fields) const {
  fields.insert(context.begin(), context.end());
  return hint_for(code, fields);
}

void Console::say(const Note& note) { say(with_hint(note.text, hint(note.code, note.fields))); }

int Console::fail(const Error& error) {
  show_status("");
  const std::string advice = hint(error.code, error.fields);
  const std::string message = without_database_urls(error.what());
  JsonFields fields = {{"code", name_of(error.code)}, {"message", message}};
  if (!advice.empty()) fields.emplace_back("hint", advice);
  for (const auto& [name, value] : error.fields) fields.emplace_back(name, without_database_urls(value));
  say(without_tokens(json ? json_line(fields) : program_ + ": " + with_hint(message, advice)));
  return row_of(error.code).exit_status;
}

int Console::run(const std::function<Exit()>& command) {
  try {
    const Exit status = command();
    show_status("");
    flush();
    return static_cast<int>(status);
  } catch (const Error& error) {
    return fail(error);
  } catch (const std::bad_alloc&) {
    return fail(Error("out of memory", Code::out_of_memory));
  } catch (const std::exception& error) {
    return fail(Error(error.what()));
  }
}

void Console::flush() {
  const std::scoped_lock lock(mutex_);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw MachineError("cannot write the results to standard output");
}

void Console::write_line(std::FILE* stream, const std::string& line) {
  const std::scoped_lock lock(mutex_);
  if (!status_.empty()) put(stderr, erase_line);
  put(stream, line + "\n");
  std::ignore = std::fflush(stream);
  put(stderr, status_);
}

void Console::show_status(std::string status) {
  const std::scoped_lock lock(mutex_);
  if (status == status_) return;
  status_ = std::move(status);
  put(stderr, erase_line + status_);
}

void Console::show(const Progress& progress) {
  constexpr std::size_t bar_width = 20;
  constexpr double seconds_between_drawings = 0.1;
  const auto now = std::chrono::steady_clock::now();
  const auto total = static_cast<double>(progress.total);
  static const bool on_terminal = can_draw();
  if (progress.done >= total) {
    bar_.reset();
    show_status("");
    return;
  }
  if (!bar_ || bar_->first.stage != progress.stage || bar_->first.total != progress.total)
    bar_ = {progress, now, on_terminal ? 0 : seconds_before_first_line};
  const double elapsed = std::chrono::duration<double>(now - bar_->start).count();
  if (elapsed < bar_->next_drawing) return;
  bar_->next_drawing =
      elapsed + (on_terminal ? seconds_between_drawings : std::min(elapsed, most_seconds_between_lines));

  const double fraction = progress.done / total;
  std::string line = std::format("[{:<{}}] {:3.0f}%  {:.0f}/{}",
                                 std::string(static_cast<std::size_t>(fraction * bar_width), '#'), bar_width,
                                 std::floor(100 * fraction), std::floor(progress.done), progress.total);
  if (const double keys_done = progress.done - bar_->first.done; keys_done > 0)
    line += std::format("  {}  {} left",
                        rate_text(keys_done, elapsed, progress.stage == "signing" ? "signature" : "key"),
                        duration_text(elapsed / keys_done * (total - progress.done)));
  on_terminal ? show_status(line.substr(0, terminal_width() - 1)) : say(line);
}

Exit show_chain(const ChainVerdict& verdict, Console& console) {
  for (const std::string& problem : verdict.problems) console.result({{"problem", problem}}, problem);
  std::string text = verdict.ok()
                         ? "OK: the chain is unbroken, with " + counted(verdict.entries, "link") + "."
                         : "FAILED: the chain does not hold.";
  for (const std::string& head : verdict.ok() ? verdict.heads : std::vector<std::string>())
    text += "\nHead: " + head;
  JsonFields fields = {
      {"ok", verdict.ok()}, {"entries", std::to_string(verdict.entries)}, {"heads", verdict.heads}};
  if (const std::optional<std::uint64_t> since = verdict.since_known_head; since && verdict.ok()) {
    fields.emplace_back("since_head", std::to_string(*since));
    text += *since == 0 ? "\nNothing has happened since the head that was given."
                        : "\nSince the head that was given: " + counted(*since, "link") + ".";
  }
  console.result(fields, text);
  return answer(verdict.ok());
}

}  // namespace hashgrove::cli
