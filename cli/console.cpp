#include "cli/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <format>

#include "host/util/text.hpp"
#include "kernels/errors.hpp"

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

}  // namespace

std::string table(const std::vector<std::vector<std::string>>& rows) {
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

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::string duration_text(double seconds) {
  if (seconds < 1) return std::format("{:.3f} s", seconds);
  if (seconds < 60) return std::format("{:.1f} s", seconds);
  const long whole = std::lround(seconds);
  if (whole < 3600) return std::format("{} min {:02} s", whole / 60, whole % 60);
  return std::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string rate_text(double keys, double seconds) {
  return keys >= seconds ? std::format("{:.1f} keys/s", keys / seconds)
                         : duration_text(seconds / keys) + " a key";
}

std::string command_text(const std::vector<std::string>& words) {
  // The run script sets this, since the program is then not on the PATH.
  const char* program = secure_getenv("HASHGROVE_COMMAND");
  std::string command = shell_word(program != nullptr ? program : "hashgrove");
  for (const std::string& word : words) command += " " + shell_word(word);
  return command;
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

void Console::say(const std::string& message) { write_line(stderr, message); }

void Console::flush() {
  const std::scoped_lock lock(mutex_);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw MachineError("cannot write the results to standard output");
}

void Console::write_line(std::FILE* stream, const std::string& line) {
  const std::scoped_lock lock(mutex_);
  if (divert) {
    divert(stream == stdout, line);
    return;
  }
  if (!status_.empty()) put(stderr, erase_line);
  put(stream, line + "\n");
  std::ignore = std::fflush(stream);
  put(stderr, status_);
}

void Console::show_status(std::string status) {
  const std::scoped_lock lock(mutex_);
  status_ = std::move(status);
  put(stderr, erase_line + status_);
}

ProgressBar::ProgressBar(Console& console, std::uint64_t keys, unsigned tree_height,
                         std::uint64_t leaves_before)
    : console_(console),
      keys_(keys),
      tree_height_(tree_height),
      leaves_before_(leaves_before),
      on_terminal_(can_draw()),
      next_drawing_(on_terminal_ ? 0 : seconds_before_first_line) {
  update(leaves_before);
}

ProgressBar::~ProgressBar() {
  if (on_terminal_ && keys_ > 0) console_.show_status("");
}

double ProgressBar::seconds() const { return seconds_since(start_); }

void ProgressBar::update(std::uint64_t leaves) {
  constexpr std::size_t bar_width = 20;
  constexpr double seconds_between_drawings = 0.1;
  const double elapsed = seconds();
  if (keys_ == 0 || elapsed < next_drawing_) return;
  next_drawing_ =
      elapsed + (on_terminal_ ? seconds_between_drawings : std::min(elapsed, most_seconds_between_lines));

  const auto in_keys = [&](std::uint64_t count) {
    return std::ldexp(static_cast<double>(count), -static_cast<int>(tree_height_));
  };
  const double fraction = std::min(in_keys(leaves) / static_cast<double>(keys_), 1.0);
  std::string line = std::format("[{:<{}}] {:3.0f}%  {}/{}",
                                 std::string(static_cast<std::size_t>(fraction * bar_width), '#'), bar_width,
                                 std::floor(100 * fraction), leaves >> tree_height_, keys_);
  if (leaves > leaves_before_) {
    const double keys_done = in_keys(leaves - leaves_before_);
    line += std::format("  {}  {} left", rate_text(keys_done, elapsed),
                        duration_text(elapsed / keys_done * (1 - fraction) * static_cast<double>(keys_)));
  }
  if (on_terminal_) {
    console_.show_status(line.substr(0, terminal_width() - 1));
  } else {
    console_.say(line);
  }
}

}  // namespace hashgrove::cli
