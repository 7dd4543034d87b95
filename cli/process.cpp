#include "cli/process.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <string_view>
#include <tuple>

namespace hashgrove::cli {
namespace {

std::atomic<bool> stop_signal_seen = false;
static_assert(std::atomic<bool>::is_always_lock_free);

void note_stop_signal_silently(int /*signal*/) { stop_signal_seen = true; }

void handle_once(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  sigaction(signal, &action, nullptr);
}

void note_stop_signal(int /*signal*/) {
  constexpr std::string_view message = "\nStopping, once the finished keys are stored.\n";
  const int interrupted_error = errno;
  if (!stop_signal_seen.exchange(true)) std::ignore = write(STDERR_FILENO, message.data(), message.size());
  errno = interrupted_error;
}

}  // namespace

void prepare_process() {
  // If a standard stream is closed, a key file would take its number, and messages would go into it.
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) std::ignore = open("/dev/null", O_RDWR);
  }
  // A file size limit then fails the write, with a message, instead of killing the process.
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
}

void forbid_memory_dumps() {
  const rlimit none{0, 0};
  setrlimit(RLIMIT_CORE, &none);
  prctl(PR_SET_DUMPABLE, 0);
}

void ignore_broken_pipes() { std::ignore = std::signal(SIGPIPE, SIG_IGN); }

void catch_stop_signals() {
  ignore_broken_pipes();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN && signal == SIGHUP) continue;  // under nohup
    handle_once(signal, note_stop_signal);
  }
}

void prepare_to_serve() {
  for (const int signal : {SIGPIPE, SIGHUP}) std::ignore = std::signal(signal, SIG_IGN);
  for (const int signal : {SIGINT, SIGTERM}) handle_once(signal, note_stop_signal_silently);
  // Left alone, this threshold grows with the largest block ever freed, and each arena keeps that much.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);  // NOLINT(concurrency-mt-unsafe): there are no threads yet
  // Each connection is an open file, and the usual soft limit is only 1,024.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 65'536));
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

bool stop_requested() { return stop_signal_seen; }

}  // namespace hashgrove::cli
