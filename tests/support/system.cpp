#include "tests/support/system.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <thread>
#include <utility>

namespace hashgrove::testing {
namespace {

std::string with_line_ends(const std::string& text, const std::string& end) {
  std::string changed;
  for (const char c : text) changed += c == '\n' ? end : std::string(1, c);
  return changed;
}

std::string utf16(const std::string& ascii, bool big_endian) {
  std::string wide;
  for (const char c : ascii) wide += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return wide;
}

void redirect(int stream, const char* path, int flags) {
  const int file = open(path, flags, 0600);
  dup2(file, stream);
  close(file);
}

}  // namespace

Scratch::Scratch() {
  std::string pattern = std::filesystem::temp_directory_path() / "hashgrove-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make a scratch folder");
  path_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string read_text(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

void write_text(const std::filesystem::path& path, const std::string& text) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << text).flush()) throw std::runtime_error("cannot write " + path.string());
}

std::map<std::string, std::string> files_in(const std::filesystem::path& folder) {
  std::map<std::string, std::string> files;
  if (!is_directory(folder)) return files;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    files[entry.path().filename()] = read_text(entry.path());
  return files;
}

std::vector<std::string> as_people_save(const std::string& text) {
  const std::string windows = with_line_ends(text, "\r\n");
  return {text.substr(0, text.size() - 1),
          windows,
          with_line_ends(text, "\r"),
          "\xef\xbb\xbf" + windows,
          "\xff\xfe" + utf16(windows, false),
          "\xfe\xff" + utf16(text, true),
          utf16(text, false),
          "\n\n" + with_line_ends(text, "\n\n"),
          "  " + with_line_ends(text, " \t\n  ")};
}

Words lines_of(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

bool eventually(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  for (std::chrono::milliseconds pause(2); !holds();
       pause = std::min(2 * pause, std::chrono::milliseconds(50))) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

Child::Child(const Words& command, const std::filesystem::path& folder, const Environment& added,
             const std::string& input) {
  Words words = {"/usr/bin/env"};
  for (const auto& [name, value] : added) words.push_back(std::string(name).append("=").append(value));
  words.insert(words.end(), command.begin(), command.end());
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  const std::string in = streams_ / "in";
  const std::string out = streams_ / "out";
  const std::string err = streams_ / "err";
  write_text(in, input);
  write_text(out, "");
  write_text(err, "");

  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("cannot fork");
  if (pid_ > 0) return;
  // Without the terminal of whoever runs the tests, on which it could ask for a passphrase.
  if (const int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC); terminal >= 0) ioctl(terminal, TIOCNOTTY);
  redirect(STDIN_FILENO, in.c_str(), O_RDONLY);
  redirect(STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT);
  redirect(STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT);
  if (chdir(folder.c_str()) == 0) execv(arguments[0], arguments.data());
  _exit(127);
}

Child::~Child() {
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool Child::has_ended() const {
  siginfo_t ended{};
  return pid_ <= 0 || waitid(P_PID, static_cast<id_t>(pid_), &ended, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         ended.si_pid != 0;
}

bool Child::await_stop() const {
  siginfo_t event{};
  return waitid(P_PID, static_cast<id_t>(pid_), &event, WEXITED | WSTOPPED | WNOWAIT) == 0 &&
         event.si_code == CLD_STOPPED;
}

void Child::signal(int number) const {
  if (pid_ > 0) kill(pid_, number);
}

Outcome Child::wait() {
  int status = 0;
  if (waitpid(std::exchange(pid_, 0), &status, 0) < 0) throw std::runtime_error("cannot wait for a child");
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_text(streams_ / "out"),
          read_text(streams_ / "err")};
}

}  // namespace hashgrove::testing
