#include "cli/terminal.hpp"

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <tuple>

#include "host/util/text.hpp"

namespace hashgrove::cli {
namespace {

constexpr const char* own_terminal = "/dev/tty";

/// Only one may exist at a time.
class EchoOff {
 public:
  explicit EchoOff(int device) {
    if (tcgetattr(device, &settings_before) != 0) throw_file_error(errno, "use", own_terminal);
    quiet_device = device;
    struct sigaction action{};
    action.sa_handler = restore_and_pass_on;
    for (std::size_t i = 0; i < signals.size(); ++i) {
      sigaction(signals[i], nullptr, &actions_before[i]);
      if (actions_before[i].sa_handler != SIG_IGN) sigaction(signals[i], &action, nullptr);
    }
    termios quiet = settings_before;
    quiet.c_lflag = (quiet.c_lflag & ~tcflag_t{ECHO | ECHONL}) | ICANON;
    quiet.c_iflag |= ICRNL | IUTF8;       // Backspace must take a whole character.
    quiet.c_cc[VSUSP] = _POSIX_VDISABLE;  // A shell would turn echo on, and not off again.
    // What was typed ahead has been shown, and is dropped.
    if (tcsetattr(device, TCSAFLUSH, &quiet) != 0) {
      const int error = errno;
      restore();
      throw_file_error(error, "turn off the echo of", own_terminal);
    }
  }
  EchoOff(const EchoOff&) = delete;
  EchoOff& operator=(const EchoOff&) = delete;
  ~EchoOff() { restore(); }

 private:
  static constexpr std::array signals = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1};

  /// It drops what is unread, so that no part of a secret reaches the shell.
  static void restore() {
    tcsetattr(quiet_device, TCSAFLUSH, &settings_before);
    for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &actions_before[i], nullptr);
  }

  static void restore_and_pass_on(int signal) {
    restore();
    std::ignore = raise(signal);
  }

  static inline int quiet_device = -1;
  static inline termios settings_before{};
  static inline std::array<struct sigaction, signals.size()> actions_before{};
};

}  // namespace

std::optional<Terminal> Terminal::open() {
  const bool input_serves = isatty(STDIN_FILENO) == 1 && (fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) == O_RDWR;
  Descriptor device(input_serves ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                 : ::open(own_terminal, O_RDWR | O_CLOEXEC | O_NOCTTY));
  if (device.get() < 0) return std::nullopt;
  return Terminal(std::move(device));
}

bool Terminal::is_attended() {
  return isatty(STDIN_FILENO) == 1 && isatty(STDERR_FILENO) == 1 &&
         (tcgetpgrp(STDIN_FILENO) < 0 || tcgetpgrp(STDIN_FILENO) == getpgrp());
}

SecretBytes Terminal::read_secret(const std::string& prompt) const {
  SecretBytes line(4096);  // the most that Linux gives for a line
  ssize_t count = 0;
  int error = 0;
  {
    const EchoOff echo_off(device_.get());
    write_all(device_, as_bytes(prompt), own_terminal);
    count = read(device_.get(), line.data(), line.size());
    error = errno;
  }
  write_all(device_, as_bytes("\n"), own_terminal);
  if (count < 0) throw_file_error(error, "read", own_terminal);
  line.resize(static_cast<std::size_t>(count));
  if (line.empty() || line.back() != '\n')
    throw InputError("the terminal's input ended before a passphrase was entered");
  line.pop_back();
  return line;
}

}  // namespace hashgrove::cli
