#include "host/signing/message.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <tuple>

#include "host/base/stopping.hpp"

namespace hashgrove {
namespace {

struct stat status_of(const Descriptor& file, const Path& path) {
  struct stat status{};
  if (fstat(file.get(), &status) != 0) throw_file_error(errno, "read", path);
  if (S_ISDIR(status.st_mode)) throw_file_error(EISDIR, "read", path);
  return status;
}

auto version_of(const struct stat& status) {
  return std::tuple(status.st_dev, status.st_ino, status.st_size, status.st_mtim.tv_sec,
                    status.st_mtim.tv_nsec);
}

void read_to_end(const Descriptor& file, const Path& path, const Message::Sink& sink) {
  Bytes buffer(std::size_t{64} << 10);
  for (std::size_t count = buffer.size(); count == buffer.size();) {
    count = read_some(file, buffer, path);
    sink(ByteView(buffer).first(count));
  }
}

std::shared_ptr<Descriptor> nameless_copy(const Descriptor& pipe, const Path& path) {
  const char* folder = secure_getenv("TMPDIR");
  std::string name = Path(folder != nullptr && folder[0] != '\0' ? folder : "/tmp") / "hashgrove-XXXXXX";
  auto copy = std::make_shared<Descriptor>(mkostemp(name.data(), O_CLOEXEC));
  if (copy->get() < 0) throw_file_error(errno, "copy a piped message to", name);
  unlink(name.c_str());
  read_to_end(pipe, path, [&](ByteView part) { write_all(*copy, part, name); });
  return copy;
}

}  // namespace

Message Message::file(const Path& path) {
  const Descriptor opened = open_to_read(path);
  const struct stat first = status_of(opened, path);
  if (path == standard_input || (!S_ISREG(first.st_mode) && !S_ISBLK(first.st_mode))) {
    return Message([copy = nameless_copy(opened, path), path](const Sink& sink) {
      if (lseek(copy->get(), 0, SEEK_SET) != 0) throw_file_error(errno, "read the copy of", path);
      read_to_end(*copy, path, sink);
    });
  }
  // It is opened anew each time, so that any number of messages can wait for their turn.
  return Message([path, version = version_of(first)](const Sink& sink) {
    const Descriptor file = open_to_read(path);
    read_to_end(file, path, sink);
    if (version_of(status_of(file, path)) != version)
      throw InputError(shown(path) +
                       " changed while it was being signed, so it has no signature; sign it again");
  });
}

Message Message::until(std::function<bool()> should_stop) && {
  return Message([reader = std::move(reader_), should_stop = std::move(should_stop)](const Sink& sink) {
    reader([&](ByteView part) {
      end_if_stopped(should_stop);
      sink(part);
    });
  });
}

Message Message::stream(const Path& path) {
  const auto file = std::make_shared<Descriptor>(open_to_read(path));
  status_of(*file, path);
  return Message([file, path](const Sink& sink) { read_to_end(*file, path, sink); });
}

}  // namespace hashgrove
