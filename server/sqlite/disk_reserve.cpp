#include "server/sqlite/disk_reserve.hpp"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <tuple>

#include "host/base/database.hpp"

namespace hashgrove::server {

DiskReserve::DiskReserve(Path path, std::uint64_t spare_bytes)
    : path_(std::move(path)),
      file_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, private_file_mode)),
      spare_(spare_bytes) {
  if (file_.get() < 0) throw_file_error(errno, "open", path_);
  size_ = file_size(path_);
  // A copy of the folder may have made it sparse.
  if (size_ > 0) posix_fallocate(file_.get(), 0, static_cast<off_t>(size_));
}

void DiskReserve::require(std::uint64_t promised) {
  const std::scoped_lock lock(mutex_);
  if (!resize(promised + spare_)) throw DiskFull("cannot grow " + shown(path_) + ": the disk is too full");
  promised_ = promised;
}

bool DiskReserve::has_room_for(std::uint64_t promised) const {
  const std::scoped_lock lock(mutex_);
  return fits(promised + spare_);
}

void DiskReserve::lower_to(std::uint64_t promised) {
  const std::scoped_lock lock(mutex_);
  // What was given up of the spare stays given up.
  const std::uint64_t held = promised + std::min(spare_, spare_held());
  promised_ = promised;
  if (held < size_) std::ignore = resize(held);
}

bool DiskReserve::give_up_spare(std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  has_whole_spare_ = false;
  return spare_held() > 0 && resize(size_ - std::min(bytes, spare_held()));
}

bool DiskReserve::replenish() {
  const std::scoped_lock lock(mutex_);
  has_whole_spare_ = resize(promised_ + spare_);
  return has_whole_spare_;
}

// Asked first, since a failing fallocate fills the disk for a moment.
bool DiskReserve::fits(std::uint64_t size) const {
  struct statvfs disk{};
  if (size <= size_ || fstatvfs(file_.get(), &disk) != 0 || disk.f_blocks == 0) return true;
  return size - size_ <= std::uint64_t{disk.f_bavail} * disk.f_frsize;
}

bool DiskReserve::resize(std::uint64_t size) {
  const auto held = static_cast<off_t>(size_);
  const auto wanted = static_cast<off_t>(size);
  if (wanted < held && ftruncate(file_.get(), wanted) != 0) return false;
  if (wanted > held) {
    if (!fits(size)) return false;
    int error = EINTR;
    while (error == EINTR) error = posix_fallocate(file_.get(), held, wanted - held);
    if (error != 0) {
      std::ignore = ftruncate(file_.get(), held);
      return false;
    }
  }
  size_ = size;
  return true;
}

}  // namespace hashgrove::server
