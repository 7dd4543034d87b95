// Results go to standard output; messages and progress go to standard error.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "host/util/json_line.hpp"

namespace hashgrove::cli {

/// Rows in aligned columns, without a final line feed.
std::string table(const std::vector<std::vector<std::string>>& rows);

double seconds_since(std::chrono::steady_clock::time_point start);

/// "0.42 s", "3 min 20 s", "2 h 05 min".
std::string duration_text(double seconds);

/// "12.3 keys/s" or, for slow keys, "48.1 s a key".
std::string rate_text(double keys, double seconds);

/// A command as the user can paste it: `words` are quoted for the shell where they need it.
std::string command_text(const std::vector<std::string>& words);

/// Thread-safe.
class Console {
 public:
  bool json = false;
  /// If set, it takes every line in place of the streams.
  std::function<void(bool is_result, const std::string& line)> divert;

  /// A line of results: `fields` under --json, and otherwise `text`, if there is any.
  void result(const JsonFields& fields, const std::string& text = "");
  /// Results for people only.
  void text_result(const std::string& text);
  /// Results that are already in the form that was asked for.
  void formatted_result(const std::string& line) { write_line(stdout, line); }
  void say(const std::string& message);

  /// Throws if any result could not be written.
  void flush();

 private:
  friend class ProgressBar;

  /// The line that stays below the others, on a terminal.
  void show_status(std::string status);
  void write_line(std::FILE* stream, const std::string& line);

  std::mutex mutex_;
  std::string status_;
};

/// On a terminal it is redrawn, and gone when it is destroyed. A log gets a line now and then, if the work
/// takes long.
class ProgressBar {
 public:
  /// `leaves_before` were built before it began, and do not count in the rate.
  ProgressBar(Console& console, std::uint64_t keys, unsigned tree_height, std::uint64_t leaves_before = 0);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void update(std::uint64_t leaves);
  [[nodiscard]] double seconds() const;

 private:
  Console& console_;
  std::uint64_t keys_;
  unsigned tree_height_;
  std::uint64_t leaves_before_;
  bool on_terminal_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double next_drawing_;
};

}  // namespace hashgrove::cli
