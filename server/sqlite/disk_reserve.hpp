// Disk space that is held for later, as the blocks of a file, so that nothing else on the disk can take it.
#pragma once

#include <atomic>
#include <mutex>

#include "host/base/files.hpp"

namespace hashgrove::server {

/// It holds what has been promised to jobs, and a spare on which fetching, deleting and auditing go on once
/// the disk is full. Thread-safe.
class DiskReserve {
 public:
  /// Takes over what an earlier server held, and keeps it until it is told how much is promised.
  DiskReserve(Path path, std::uint64_t spare_bytes);

  /// Holds `promised` and the whole spare, or throws DiskFull and holds what it did before.
  void require(std::uint64_t promised);
  /// Whether require() is likely to succeed.
  [[nodiscard]] bool has_room_for(std::uint64_t promised) const;
  /// Lets go of what is no longer promised, so that it can be written.
  void lower_to(std::uint64_t promised);

  /// Frees a part of the spare, and only that, since whatever filled the disk may take it too. False if none
  /// was left.
  bool give_up_spare(std::uint64_t bytes);
  [[nodiscard]] bool has_whole_spare() const { return has_whole_spare_; }
  /// Takes back what is lacking, if all of that is free. Returns whether everything is held.
  bool replenish();

 private:
  [[nodiscard]] std::uint64_t spare_held() const { return size_ > promised_ ? size_ - promised_ : 0; }
  [[nodiscard]] bool fits(std::uint64_t size) const;
  [[nodiscard]] bool resize(std::uint64_t size);

  Path path_;
  Descriptor file_;
  std::uint64_t spare_;
  mutable std::mutex mutex_;
  std::uint64_t promised_ = 0;
  std::uint64_t size_ = 0;
  std::atomic<bool> has_whole_spare_ = true;
};

}  // namespace hashgrove::server
