#include "server/observe/audit.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "server/observe/log.hpp"

namespace hashgrove::server {
namespace {

constexpr int patience_with_a_pipe_ms = 2000;

bool ends_in_mid_line(const Path& path, const struct stat& status) {
  if (!S_ISREG(status.st_mode) || status.st_size == 0) return false;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  char last = '\n';
  return file.get() >= 0 && pread(file.get(), &last, 1, status.st_size - 1) == 1 && last != '\n';
}

bool has_room_within(int milliseconds, const Descriptor& file) {
  pollfd watched{file.get(), POLLOUT, 0};
  return poll(&watched, 1, milliseconds) != 0;
}

}  // namespace

AuditLog::AuditLog(Path path, std::function<bool()> make_room, std::function<std::string()> server_id,
                   Path head_file)
    : path_(std::move(path)),
      make_room_(std::move(make_room)),
      server_id_(std::move(server_id)),
      chain_(std::move(head_file), path_) {
  append("");
}

void AuditLog::record(const std::string& event, const JsonFields& fields) {
  write_line(event, fields, /*durably=*/true);
}

bool AuditLog::note(const std::string& event, const JsonFields& fields) {
  try {
    write_line(event, fields, /*durably=*/false);
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

void AuditLog::write_line(const std::string& event, const JsonFields& fields, bool durably) {
  JsonFields line = {{"time", timestamp()}, {"event", event}};
  if (const std::string id = server_id_ ? server_id_() : ""; !id.empty()) line.emplace_back("server", id);
  line.insert(line.end(), fields.begin(), fields.end());
  try {
    const std::shared_ptr<const Descriptor> file = append(ascii_json_line(line));
    // Outside the lock, so that calls share one flush. EINVAL: a pipe or a terminal.
    if (durably && fdatasync(file->get()) != 0 && errno != EINVAL) throw_file_error(errno, "sync", path_);
  } catch (const std::runtime_error& error) {
    set_failure(error.what());
    throw;
  }
  if (durably) set_failure("");
}

std::shared_ptr<const Descriptor> AuditLog::append(const std::string& json) {
  const std::scoped_lock lock(mutex_);
  const std::string line = json.empty() ? "" : chain_.line_for(json);
  int error = try_to_append(line);
  while ((error == ENOSPC || error == EDQUOT) && make_room_()) error = try_to_append(line);
  if (error != 0) throw_file_error(error, "write the audit log", path_);
  if (!json.empty()) chain_.advance();
  return file_;
}

std::string AuditLog::head() {
  const std::scoped_lock lock(mutex_);
  return chain_.head().hash;
}

/// Returns an errno value, or 0.
int AuditLog::try_to_append(const std::string& line) {
  if (const int error = open_if_moved(); error != 0) return error;
  // A short line may still fit in a pipe that nobody reads, and would pass for a recovery.
  if (!is_keeping_up_ && !has_room_within(0, *file_)) return EAGAIN;
  const std::string text = ends_in_mid_line_ ? "\n" + line : line;
  const off_t start = lseek(file_->get(), 0, SEEK_END);
  for (std::size_t written = 0; written < text.size();) {
    const ssize_t count = write(file_->get(), text.data() + written, text.size() - written);
    if (const int error = errno; count < 0 && error != EINTR) {
      // A pipe's reader gets a moment to catch up, but only once: every other call is waiting too.
      if (error == EAGAIN && is_keeping_up_) {
        is_keeping_up_ = has_room_within(patience_with_a_pipe_ms, *file_);
        continue;
      }
      if (written > 0 && ftruncate(file_->get(), start) != 0) ends_in_mid_line_ = true;
      return error;
    }
    written += static_cast<std::size_t>(std::max<ssize_t>(count, 0));
  }
  ends_in_mid_line_ = false;
  is_keeping_up_ = true;
  return 0;
}

int AuditLog::open_if_moved() {
  struct stat named{};
  struct stat held{};
  if (file_ && stat(path_.c_str(), &named) == 0 && fstat(file_->get(), &held) == 0 &&
      named.st_dev == held.st_dev && named.st_ino == held.st_ino) {
    return 0;
  }
  chain_.sync();
  Descriptor opened(
      open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK | O_CLOEXEC, private_file_mode));
  if (opened.get() < 0 || fstat(opened.get(), &held) != 0) return errno;
  if (S_ISREG(held.st_mode)) Folder::open(absolute(path_).parent_path()).sync();
  ends_in_mid_line_ = ends_in_mid_line(path_, held);
  file_ = std::make_shared<const Descriptor>(std::move(opened));
  return 0;
}

void AuditLog::set_failure(const std::string& cause) {
  if (works_.exchange(cause.empty()) == cause.empty()) return;
  if (cause.empty()) {
    log(Level::info, "audit_log_recovered");
  } else {
    log(Level::error, "audit_log_failed", {{"message", cause}});
  }
}

}  // namespace hashgrove::server
