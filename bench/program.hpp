// The program beside the benchmarks' own, as a child process.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace hashgrove::bench {

std::filesystem::path sibling_program(const std::string& name);

/// A folder under TMPDIR that holds `identity` and `identity.pub`, an ML-KEM-1024 key.
class Workspace {
 public:
  Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// Killed if nobody waits for it.
class Program {
 public:
  /// `arguments` are hashgrove's, unless they start with the absolute path of another program.
  /// All its threads share `cpus`. Its results go to the file `out`, and its messages nowhere, unless it is a
  /// shell command.
  Program(std::vector<std::string> arguments, const std::vector<int>& cpus,
          const std::string& out = "/dev/null");
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  struct Cost {
    double seconds;
    double peak_megabytes;
    double cpu_seconds;  // user plus system
  };
  /// From its start to its exit. Throws unless it succeeded.
  Cost wait();
  /// The same, but after each `turn` it is stopped while `between` runs, and that time does not count.
  Cost wait_in_turns(std::chrono::milliseconds turn, const std::function<void()>& between);
  /// Lets it run for a turn, and then stops it and its clock. False once it has ended.
  bool run_for(std::chrono::milliseconds turn);
  /// As wait(), but empty if it exits with `status`.
  std::optional<Cost> wait_unless(int status);

  /// The most memory that it has had so far, or 0 if it has ended.
  [[nodiscard]] double peak_megabytes() const;

 private:
  void resume();

  std::string command_;
  std::optional<std::chrono::steady_clock::time_point> stopped_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  pid_t pid_;
};

/// The arguments for a Program that runs a shell command, with `words` after it.
std::vector<std::string> in_shell(const std::string& command, const std::vector<std::string>& words);

}  // namespace hashgrove::bench
