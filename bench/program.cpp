#include "bench/program.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>

#include "bench/timing.hpp"
#include "host/keys/identity.hpp"

namespace hashgrove::bench {
namespace {

constexpr const char* shell = "/bin/sh";
constexpr double megabytes_in_a_kibibyte = 1024 / 1e6;

pid_t start(std::vector<std::string> words, const std::vector<int>& cpus, const std::string& out) {
  if (!words.at(0).starts_with('/')) words.insert(words.begin(), sibling_program("hashgrove"));
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  const pid_t child = fork();
  if (child < 0) throw std::runtime_error("cannot fork");
  if (child > 0) return child;
  pin_this_thread(cpus);
  const int results = open(out.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  const int messages = words[0] == shell ? STDERR_FILENO : open("/dev/null", O_WRONLY);
  if (results >= 0 && messages >= 0 && dup2(results, STDOUT_FILENO) >= 0 &&
      dup2(messages, STDERR_FILENO) >= 0)
    execv(arguments[0], arguments.data());
  _exit(127);
}

}  // namespace

std::filesystem::path sibling_program(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

Workspace::Workspace() {
  std::string pattern = std::filesystem::temp_directory_path() / "hashgrove-bench-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr || !Identity::generate().save(pattern + "/identity"))
    throw std::runtime_error("cannot make a scratch folder");
  path_ = pattern;
}

Workspace::~Workspace() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Program::Program(std::vector<std::string> arguments, const std::vector<int>& cpus, const std::string& out)
    : command_(arguments.at(arguments.at(0) == shell ? 2 : 0)),
      pid_(start(std::move(arguments), cpus, out)) {}

Program::~Program() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

Program::Cost Program::wait() { return wait_unless(-1).value_or(Cost{}); }

void Program::resume() {
  if (!stopped_) return;
  start_ += std::chrono::steady_clock::now() - *stopped_;
  stopped_.reset();
  kill(pid_, SIGCONT);
}

bool Program::run_for(std::chrono::milliseconds turn) {
  constexpr long pidfd_open = 434;  // The headers that we build with are older than it.
  const Descriptor process(static_cast<int>(syscall(pidfd_open, pid_, 0)));
  if (process.get() < 0) throw std::runtime_error("cannot watch a child process; that needs Linux 5.3");
  resume();
  pollfd ended{process.get(), POLLIN, 0};
  const bool goes_on = poll(&ended, 1, static_cast<int>(turn.count())) == 0;
  kill(pid_, SIGSTOP);
  siginfo_t change{};
  waitid(P_PID, static_cast<id_t>(pid_), &change, WSTOPPED | WEXITED | WNOWAIT);
  stopped_ = std::chrono::steady_clock::now();
  return goes_on;
}

Program::Cost Program::wait_in_turns(std::chrono::milliseconds turn, const std::function<void()>& between) {
  while (run_for(turn)) between();
  return wait();
}

std::optional<Program::Cost> Program::wait_unless(int status) {
  resume();
  int ending = -1;
  rusage usage{};
  wait4(std::exchange(pid_, 0), &ending, 0, &usage);
  if (WIFEXITED(ending) && WEXITSTATUS(ending) == status) return std::nullopt;
  if (ending != 0) {
    throw std::runtime_error(
        "the command '" + command_ + "' " +
        (WIFEXITED(ending) ? "exited with " + std::to_string(WEXITSTATUS(ending)) : "was killed"));
  }
  return Cost{seconds_since(start_), static_cast<double>(usage.ru_maxrss) * megabytes_in_a_kibibyte,
              static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                  static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6};
}

double Program::peak_megabytes() const {
  std::ifstream status("/proc/" + std::to_string(pid_) + "/status");
  for (std::string word; status >> word;) {
    if (double kibibytes = 0; word == "VmHWM:" && status >> kibibytes)
      return kibibytes * megabytes_in_a_kibibyte;
  }
  return 0;
}

std::vector<std::string> in_shell(const std::string& command, const std::vector<std::string>& words) {
  std::vector<std::string> arguments = {shell, "-c", command + R"( "$@")", "sh"};
  arguments.insert(arguments.end(), words.begin(), words.end());
  return arguments;
}

}  // namespace hashgrove::bench
