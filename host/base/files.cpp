#include "host/base/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "host/base/openssl.hpp"
#include "host/base/text.hpp"

namespace hashgrove {
namespace {

// No id starts with a dot.
constexpr std::string_view staged_prefix = ".hashgrove-staged-";

void make_directories(const Path& path, mode_t mode) {
  if (mkdir(path.c_str(), mode) != 0) {
    const int error = errno;
    std::error_code ignored;
    if (error == EEXIST || std::filesystem::is_directory(path, ignored)) return;
    if (error != ENOENT || !path.has_parent_path() || path.parent_path() == path)
      throw_file_error(error, "create the folder", path);
    make_directories(path.parent_path(), mode);
    if (mkdir(path.c_str(), mode) != 0 && errno != EEXIST) throw_file_error(errno, "create the folder", path);
  }
  // A parent that may be written but not read cannot be synced, and is no reason to stop.
  if (access((path / "..").c_str(), R_OK) == 0) Folder::open(path / "..").sync();
}

/// Returns 0, or the error.
int try_to_write(const Descriptor& file, ByteView contents) {
  while (!contents.empty()) {
    const ssize_t count = write(file.get(), contents.data(), contents.size());
    if (count < 0 && errno != EINTR) return errno;
    contents = contents.subspan(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
  return 0;
}

}  // namespace

void throw_file_error(int error, std::string_view doing, const Path& path) {
  if (path.native().find("PRIVATE KEY-----") != std::string::npos)
    throw InputError("a private key was given where the name of its file belongs", Code::file_unusable);
  const std::string message =
      "cannot " + std::string(doing) + " " + shown(path) + ": " + std::generic_category().message(error);
  for (const int path_error : {ENOENT, ENOTDIR, EISDIR, EACCES, EPERM, EROFS, ENAMETOOLONG, ELOOP, EBADF}) {
    if (error == path_error) throw InputError(message, Code::file_unusable, {{"path", path}});
  }
  throw MachineError(message, error == ENOSPC || error == EDQUOT ? Code::disk_full : Code::machine_failed,
                     {{"path", path}});
}

Descriptor open_to_read(const Path& path) {
  Descriptor file(path == standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                         : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) throw_file_error(errno, "read", path);
  return file;
}

std::size_t read_some(const Descriptor& file, std::span<std::uint8_t> buffer, const Path& path) {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    const ssize_t count = read(file.get(), buffer.data() + filled, buffer.size() - filled);
    if (count < 0 && errno != EINTR) throw_file_error(errno, "read", path);
    if (count == 0) break;
    filled += static_cast<std::size_t>(std::max<ssize_t>(count, 0));
  }
  return filled;
}

void write_all(const Descriptor& file, ByteView contents, const Path& path) {
  if (const int error = try_to_write(file, contents); error != 0) throw_file_error(error, "write", path);
}

Path user_file_path(const char* xdg_variable, const Path& fallback, const std::string& name) {
  const Path within = Path("hashgrove") / name;
  // The XDG specification says to ignore a relative path.
  if (const char* folder = secure_getenv(xdg_variable); folder != nullptr && folder[0] == '/')
    return folder / within;
  if (const char* home = secure_getenv("HOME"); home != nullptr && home[0] != '\0')
    return home / fallback / within;
  return {};
}

template <class Buffer>
Buffer read_file(const Path& path, std::size_t limit) {
  const Descriptor file = open_to_read(path);
  struct stat status{};
  if (fstat(file.get(), &status) != 0) throw_file_error(errno, "read", path);

  Buffer contents;
  std::size_t filled = 0;
  const auto stated_size = static_cast<std::size_t>(status.st_size);
  while (std::max(filled, stated_size) <= limit) {
    if (filled == contents.size()) contents.resize(std::min(std::max(stated_size, 2 * filled), limit) + 1);
    filled += read_some(file, std::span(contents).subspan(filled), path);
    if (filled < contents.size()) {
      contents.resize(filled);
      return contents;
    }
  }
  throw FileTooLarge(shown(path) + " is too large: the limit is " + std::to_string(limit) + " bytes",
                     Code::file_too_large, {{"path", path}, {"limit", std::to_string(limit)}});
}

template Bytes read_file<Bytes>(const Path& path, std::size_t limit);
template SecretBytes read_file<SecretBytes>(const Path& path, std::size_t limit);

Path full_path(const Path& path) {
  std::error_code unknown;
  return weakly_canonical(absolute(path, unknown), unknown);
}

bool name_is_taken(const Path& path) {
  std::error_code error;
  const std::filesystem::file_status status = symlink_status(path, error);
  if (!status_known(status)) throw_file_error(error.value(), "look for", path);
  return exists(status);
}

bool holds_exactly(const Path& path, ByteView contents) {
  std::error_code unknown;
  return file_size(path, unknown) == contents.size() &&
         std::ranges::equal(read_file(path, contents.size()), contents);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Folder Folder::open(const Path& path) {
  Descriptor descriptor(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (descriptor.get() < 0) throw_file_error(errno, "open the folder", path);
  return {path, std::move(descriptor)};
}

Folder Folder::create(const Path& path, mode_t mode) {
  make_directories(path, mode);
  return open(path);
}

Folder Folder::create_for(const Path& file, mode_t mode) {
  const Path name = file.filename();
  if (name.empty() || name == "." || name == "..") throw InputError(shown(file) + " does not name a file");
  return create(file.has_parent_path() ? file.parent_path() : ".", mode);
}

bool Folder::has(const std::string& name) const {
  struct stat status{};
  if (fstatat(descriptor_.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) return true;
  const int error = errno;
  if (error != ENOENT) throw_file_error(error, "look for", path_ / name);
  return false;
}

void Folder::for_each_name(const std::function<void(std::string_view)>& visit) const {
  const Owned<DIR, closedir> listing(opendir(path_.c_str()));
  if (!listing) throw_file_error(errno, "list", path_);
  while (true) {
    errno = 0;
    const dirent* entry = readdir(listing.get());  // NOLINT(concurrency-mt-unsafe): the stream is ours alone
    if (entry == nullptr) break;
    visit(entry->d_name);
  }
  if (errno != 0) throw_file_error(errno, "list", path_);
}

std::optional<FreeSpace> Folder::free_space() const {
  struct statvfs status{};
  if (fstatvfs(descriptor_.get(), &status) != 0 || status.f_blocks == 0 || status.f_frsize == 0)
    return std::nullopt;
  // Large-block file systems pack small files, and would be judged far too full in whole blocks.
  const std::uint64_t block_bytes = std::min<std::uint64_t>(status.f_frsize, 4096);
  const std::uint64_t blocks = geteuid() == 0 ? status.f_bfree : status.f_bavail;
  return FreeSpace{blocks * (status.f_frsize / block_bytes), block_bytes,
                   status.f_files > 0 ? std::optional<std::uint64_t>(status.f_favail) : std::nullopt};
}

void Folder::require_writable() const {
  const StagedFile trial(*this, "", as_bytes("\n"), private_file_mode);
}

bool Folder::try_lock() const {
  return flock(descriptor_.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void Folder::sync() const {
  // EINVAL: this file system has no sync for directories.
  if (fsync(descriptor_.get()) != 0 && errno != EINVAL) throw_file_error(errno, "sync the folder", path_);
}

bool Folder::publish(const std::string& name, ByteView contents, mode_t mode) const {
  const bool linked = StagedFile(*this, name, contents, mode).link();
  sync();
  return linked;
}

bool Folder::publish_secret(const std::string& name, ByteView contents) const {
  const Descriptor file(openat(descriptor_.get(), ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, private_file_mode));
  if (file.get() >= 0) {
    const Path path = path_ / name;
    write_all(file, contents, path);
    if (fsync(file.get()) != 0) throw_file_error(errno, "write", path);
    const std::string nameless = "/proc/self/fd/" + std::to_string(file.get());
    if (linkat(AT_FDCWD, nameless.c_str(), descriptor_.get(), name.c_str(), AT_SYMLINK_FOLLOW) == 0) {
      sync();
      return true;
    }
    if (errno == EEXIST) return false;
  }
  return publish(name, contents, private_file_mode);
}

void Folder::replace(const std::string& name, ByteView contents, mode_t mode) const {
  StagedFile file(*this, name, contents, mode);
  file.sync();
  rename(file.staged_name(), name);
}

void Folder::rename(const std::string& from, const std::string& to) const {
  if (renameat(descriptor_.get(), from.c_str(), descriptor_.get(), to.c_str()) != 0) {
    const int error = errno;
    throw_file_error(error, "replace", path_ / to);
  }
  sync();
}

bool Folder::has_staged_files() const {
  bool found = false;
  for_each_name([&](std::string_view name) { found = found || name.starts_with(staged_prefix); });
  return found;
}

void Folder::remove_staged_files() const {
  for_each_name([&](std::string_view name) {
    if (name.starts_with(staged_prefix)) unlinkat(descriptor_.get(), std::string(name).c_str(), 0);
  });
}

StagedFile::StagedFile(const Folder& folder, std::string name, mode_t mode)
    : folder_(folder),
      name_(std::move(name)),
      staged_name_(std::string(staged_prefix) + to_hex(public_random(12))),
      descriptor_(openat(folder.descriptor_.get(), staged_name_.c_str(),
                         O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)) {
  if (descriptor_.get() < 0) throw_file_error(errno, "write in", folder_.path());
}

// The object is whole once the other constructor returns, so a failure here still removes the file.
StagedFile::StagedFile(const Folder& folder, std::string name, ByteView contents, mode_t mode)
    : StagedFile(folder, std::move(name), mode) {
  append(contents);
}

StagedFile::~StagedFile() {
  // Closed first, since NFS renames an open file in place of removing it.
  std::ignore = Descriptor(std::move(descriptor_));
  unlinkat(folder_.descriptor_.get(), staged_name_.c_str(), 0);
}

void StagedFile::append(ByteView contents) {
  synced_ = false;
  const int error = swept_ ? 0 : try_to_write(descriptor_, contents);
  swept_ = swept_ || error == ESTALE;
  if (error != 0 && !swept_) throw_file_error(error, "write", folder_.path() / name_);
  // Only a hint: with the whole group's data on its way, the first sync commits it all.
  sync_file_range(descriptor_.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
}

void StagedFile::sync() {
  if (!synced_ && !swept_ && fsync(descriptor_.get()) != 0) {
    const int error = errno;
    if (error != ESTALE) throw_file_error(error, "write", folder_.path() / name_);
    swept_ = true;
  }
  synced_ = true;
}

bool StagedFile::has_its_name() const {
  struct stat own{};
  struct stat named{};
  return fstat(descriptor_.get(), &own) == 0 &&
         fstatat(folder_.descriptor_.get(), name_.c_str(), &named, AT_SYMLINK_NOFOLLOW) == 0 &&
         own.st_dev == named.st_dev && own.st_ino == named.st_ino;
}

bool StagedFile::link() {
  sync();
  int error = ESTALE;
  if (!swept_) {
    const int directory = folder_.descriptor_.get();
    if (linkat(directory, staged_name_.c_str(), directory, name_.c_str(), 0) == 0) return true;
    // FAT and some network file systems have no hard links.
    if ((errno == EPERM || errno == EOPNOTSUPP) &&
        renameat2(directory, staged_name_.c_str(), directory, name_.c_str(), RENAME_NOREPLACE) == 0) {
      return true;
    }
    error = errno;
    // NFS repeats a call whose answer was lost, and the link then fails because it has succeeded.
    if (has_its_name()) return true;
  }
  // ENOENT and ESTALE: another process finished the batch, and swept the staged file away.
  if (error == EEXIST || ((error == ENOENT || error == ESTALE) && folder_.has(name_))) return false;
  throw_file_error(error, "create", folder_.path() / name_);
}

}  // namespace hashgrove
