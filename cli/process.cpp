#include "cli/process.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <tuple>

namespace hashgrove::cli {
namespace {

char** own_arguments = nullptr;

std::atomic<bool> stop_signal_seen = false;
static_assert(std::atomic<bool>::is_always_lock_free);

void note_stop_signal_silently(int /*signal*/) { stop_signal_seen = true; }

void handle(int signal, void (*handler)(int), bool only_once) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(SA_RESTART | (only_once ? SA_RESETHAND : 0));
  sigaction(signal, &action, nullptr);
}

void note_stop_signal(int /*signal*/) {
  constexpr std::string_view message = "\nStopping, once the finished keys are stored.\n";
  const int interrupted_error = errno;
  if (!stop_signal_seen.exchange(true)) std::ignore = write(STDERR_FILENO, message.data(), message.size());
  errno = interrupted_error;
}

void exit_as_incomplete(int /*signal*/) {
  constexpr std::string_view message = "\nInterrupted before any key was made. Run the same command again.\n";
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  _exit(static_cast<int>(Exit::answer_is_no));
}

// Only a person repeats a signal out of impatience. A scheduler and a launcher may each send the same one.
void handle_stop_signals(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR1}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN && signal == SIGHUP) continue;  // under nohup
    handle(signal, handler, signal == SIGINT);
  }
}

}  // namespace

void prepare_process(char** arguments) {
  own_arguments = arguments;
  // If a standard stream is closed, a key file would take its number, and messages would go into it. What
  // stands in for the first two fails as they would, so that no input is taken for empty, and no result for
  // delivered.
  if (fcntl(STDIN_FILENO, F_GETFD) < 0) std::ignore = open("/dev/null", O_WRONLY);
  if (fcntl(STDOUT_FILENO, F_GETFD) < 0) std::ignore = open("/", O_PATH);
  if (fcntl(STDERR_FILENO, F_GETFD) < 0) std::ignore = open("/dev/null", O_WRONLY);
  api::prepare_process();
  // A file size limit then fails the write, with a message, instead of killing the process.
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
}

void become_sibling_program(const std::string& name) {
  const Path program = std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
  execv(program.c_str(), own_arguments);
  throw MachineError(
      "cannot run " + shown(program) + ", which has this command: " + std::generic_category().message(errno) +
      "; use ./run build, or CMake's -DHASHGROVE_SERVER=ON, and keep the two programs in one folder");
}

std::vector<std::string> own_words_without_report() {
  std::vector<std::string> words;
  for (char* const* word = own_arguments + 1; *word != nullptr; ++word) {
    const std::string_view text = *word;
    if (!text.starts_with("--report") || std::ranges::count(words, "--") > 0) {
      words.emplace_back(text);
    } else if (text.find('=') == std::string_view::npos && word[1] != nullptr) {
      ++word;
    }
  }
  return words;
}

void forbid_memory_dumps() {
  const rlimit none{0, 0};
  setrlimit(RLIMIT_CORE, &none);
  prctl(PR_SET_DUMPABLE, 0);
}

void ignore_broken_pipes() { std::ignore = std::signal(SIGPIPE, SIG_IGN); }

void exit_on_stop_signals() { handle_stop_signals(exit_as_incomplete); }

void catch_stop_signals(bool announce) {
  ignore_broken_pipes();
  handle_stop_signals(announce ? note_stop_signal : note_stop_signal_silently);
}

void prepare_to_serve() {
  for (const int signal : {SIGPIPE, SIGHUP}) std::ignore = std::signal(signal, SIG_IGN);
  for (const int signal : {SIGINT, SIGTERM}) handle(signal, note_stop_signal_silently, true);
  // Left alone, this threshold grows with the largest block ever freed, and each arena keeps that much.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);  // NOLINT(concurrency-mt-unsafe): there are no threads yet
  // Each connection is an open file, and the usual soft limit is only 1,024.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 65'536));
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

bool stop_requested() { return stop_signal_seen; }

Path input_path(const Path& argument) {
  return argument == "-" || argument == "/dev/fd/0" ? standard_input : argument;
}

void require_one_reader_of_standard_input(const std::vector<Path>& arguments) {
  if (std::ranges::count(arguments, Path(standard_input), input_path) > 1)
    throw InputError("only one of the inputs can be standard input");
}

bool is_standard_output(const Path& argument) {
  return argument == "-" || argument == "/dev/stdout" || argument == "/dev/fd/1";
}

void require_standard_output(const Console& console, bool is_binary) {
  if (console.json) throw InputError("--json needs standard output for itself; name a file with --out");
  if (is_binary && isatty(STDOUT_FILENO) == 1)
    throw InputError("standard output is a terminal, and the result is binary; name a file with --out");
  pollfd reader{STDOUT_FILENO, 0, 0};
  if ((fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) == O_RDONLY || poll(&reader, 1, 0) > 0)
    throw MachineError("standard output is closed, so the result could not be delivered");
}

void write_standard_output(ByteView bytes, Console& console) {
  std::ignore = std::fwrite(bytes.data(), 1, bytes.size(), stdout);
  console.flush();  // It reports a failure.
}

}  // namespace hashgrove::cli
