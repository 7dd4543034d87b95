// Results go to standard output; messages and progress go to standard error.
#pragma once

#include <chrono>
#include <cstdio>
#include <mutex>

#include "hashgrove/common.hpp"

namespace hashgrove::cli {

/// Of a command that returns. One that throws has the status of its error's code.
enum class Exit : std::uint8_t { done = 0, answer_is_no = 1, bad_input = 2 };

inline Exit answer(bool is_yes) { return is_yes ? Exit::done : Exit::answer_is_no; }

using Rows = std::vector<std::vector<std::string>>;

/// In aligned columns, without a final line feed.
std::string table(const Rows& rows);

/// "0.42 s", "3 min 20 s", "2 h 05 min".
std::string duration_text(double seconds);

/// "12.3 keys/s" or, for slow keys, "48.1 s a key".
std::string rate_text(double count, double seconds, const std::string& unit = "key");

/// A command as the user can paste it: `words` are quoted for the shell where they need it.
std::string command_text(const std::vector<std::string>& words);

/// What the programs add to an error or a note: the option or the command that helps. It is clauses without a
/// full stop, or empty. hints.cpp has the table.
std::string hint_for(Code code, const Fields& fields);

/// id, params and public_key.
JsonFields key_fields(const KeyInfo& key);

/// Thread-safe.
class Console {
 public:
  explicit Console(std::string program) : program_(std::move(program)) {}

  bool json = false;
  /// What hints need to know of the command, such as its option for a passphrase to seal to.
  Fields context;

  /// Notes, progress and questions go to the person, and under --json each key is a result.
  Events events();

  /// A line of results: `fields` under --json, and otherwise `text`, if there is any.
  void result(const JsonFields& fields, const std::string& text = "");
  /// Results for people only.
  void text_result(const std::string& text);
  /// The same, but under --json it is a message.
  void summary(const std::string& text) { write_line(json ? stderr : stdout, text); }
  /// Results that are already in the form that was asked for.
  void formatted_result(const std::string& line) { write_line(stdout, line); }
  void say(const std::string& message) { write_line(stderr, message); }
  void say(const Note& note);
  /// Throws if any result could not be written.
  void flush();

  /// Prints the error with its hint, and returns its exit status.
  int fail(const Error& error);
  /// Returns the exit status of `command`, or of what it throws.
  int run(const std::function<Exit()>& command);

  [[nodiscard]] const std::string& program() const { return program_; }

 private:
  struct Bar {
    Progress first;  // what was done before it began does not count in the rate
    std::chrono::steady_clock::time_point start;
    double next_drawing;
  };

  /// On a terminal a bar is redrawn, and gone when its stage ends. A log gets a line now and then, if the
  /// work takes long.
  void show(const Progress& progress);
  /// The line that stays below the others, on a terminal.
  void show_status(std::string status);
  void write_line(std::FILE* stream, const std::string& line);
  [[nodiscard]] std::string hint(Code code, Fields fields) const;

  std::string program_;
  std::optional<Bar> bar_;
  std::mutex mutex_;
  std::string status_;
};

Exit show_chain(const ChainVerdict& verdict, Console& console);

}  // namespace hashgrove::cli
