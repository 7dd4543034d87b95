// Files that appear whole and durable or not at all, and that replace another only when asked to.
//
// A failure that the user's choice of path explains is an InputError, any other a MachineError.
#pragma once

#include <sys/types.h>

#include <utility>

#include "hashgrove/common.hpp"
#include "kernels/bytes.hpp"

namespace hashgrove {

inline constexpr const char* standard_input = "/dev/stdin";

inline Path folder_holding(const Path& file) { return file.has_parent_path() ? file.parent_path() : "."; }
inline constexpr mode_t private_file_mode = 0600;
inline constexpr mode_t public_file_mode = 0666;  // less the umask

[[noreturn]] void throw_file_error(int error, std::string_view doing, const Path& path);

struct FileTooLarge : InputError {
  using InputError::InputError;
};

/// Refuses a file of more than `limit` bytes without reading past that. Pipes work too. `Buffer` is
/// Bytes or SecretBytes.
template <class Buffer = Bytes>
Buffer read_file(const Path& path, std::size_t limit);

/// Absolute, and without links as far as it exists.
Path full_path(const Path& path);

/// Whether anything has that name. A disk that cannot tell is an error, and not an absence.
bool name_is_taken(const Path& path);

/// Whether `path` is a file with just these contents.
bool holds_exactly(const Path& path, ByteView contents);

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

/// `standard_input` works too, even if it is a socket.
Descriptor open_to_read(const Path& path);
/// Returns how much it read, which is less than `buffer` only at the end. Here and below, `path` is for the
/// error.
std::size_t read_some(const Descriptor& file, std::span<std::uint8_t> buffer, const Path& path);
void write_all(const Descriptor& file, ByteView contents, const Path& path);

/// Empty if neither the XDG variable nor HOME is set; `fallback` is where that folder lies under HOME.
Path user_file_path(const char* xdg_variable, const Path& fallback, const std::string& name);

struct FreeSpace {
  std::uint64_t blocks;
  std::uint64_t block_bytes;
  std::optional<std::uint64_t> files;  // on file systems that limit them
};

/// An open directory. Thread-safe.
class Folder {
 public:
  static Folder open(const Path& path);
  /// Also makes it and its parents, durably, where they are missing.
  static Folder create(const Path& path, mode_t mode = 0777);
  /// The folder that `file` is in, as create() makes it.
  static Folder create_for(const Path& file, mode_t mode = 0777);

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] bool has(const std::string& name) const;
  void for_each_name(const std::function<void(std::string_view)>& visit) const;
  /// Empty if the file system does not say.
  [[nodiscard]] std::optional<FreeSpace> free_space() const;

  /// Tries it, so that a folder that cannot be written is found before any work is done for it.
  void require_writable() const;

  /// False if another process has locked it. The lock lasts as long as this object. A file system without
  /// locks always grants it.
  [[nodiscard]] bool try_lock() const;

  /// Makes the names linked so far durable.
  void sync() const;

  /// Stages, links and syncs one file. False if the name was taken; what has it is left alone.
  [[nodiscard]] bool publish(const std::string& name, ByteView contents, mode_t mode) const;

  /// As publish() with mode 0600, but where the file system allows, the file has no other name at any time,
  /// so that a kill leaves no stray copy.
  [[nodiscard]] bool publish_secret(const std::string& name, ByteView contents) const;

  /// As publish(), but it takes the place of what has the name.
  void replace(const std::string& name, ByteView contents, mode_t mode) const;

  /// Durably gives a file another name, in place of what has that.
  void rename(const std::string& from, const std::string& to) const;

  [[nodiscard]] bool has_staged_files() const;
  /// Removes staged files that killed processes left. Call it only when no process can still need one.
  void remove_staged_files() const;

 private:
  friend class StagedFile;
  Folder(Path path, Descriptor descriptor) : path_(std::move(path)), descriptor_(std::move(descriptor)) {}

  Path path_;
  Descriptor descriptor_;
};

/// A file under a hidden temporary name, which goes when this object does. To sync as a group, stage
/// several before syncing any.
class StagedFile {
 public:
  StagedFile(const Folder& folder, std::string name, ByteView contents, mode_t mode);
  /// Empty, for append().
  StagedFile(const Folder& folder, std::string name, mode_t mode);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  /// The hidden name, which is random.
  [[nodiscard]] const std::string& staged_name() const { return staged_name_; }

  void append(ByteView contents);
  void sync();

  /// Gives the synced file its name, which is durable after Folder::sync(). False if the name was taken.
  [[nodiscard]] bool link();

 private:
  [[nodiscard]] bool has_its_name() const;

  const Folder& folder_;
  std::string name_;
  std::string staged_name_;
  Descriptor descriptor_;
  bool synced_ = false;
  bool swept_ = false;  // by another machine, which on NFS takes it from under its writer
};

}  // namespace hashgrove
