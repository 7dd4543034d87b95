// A file beside the database that counts its commits, so that a database which has gone back shows: one that
// was restored, or whose write-ahead log was removed or damaged.
//
// A backup of the whole folder has a mark that fits its database. So the mark also says which file it is, by
// inode and time of birth, and a copy of it shows too. It moves to a new file now and then, so that this
// holds even if the copy is written over the mark in place.
#pragma once

#include "host/base/local_disk.hpp"
#include "server/jobs/job_store.hpp"

namespace hashgrove::server {

/// Not thread-safe.
class CommitMark {
 public:
  static constexpr const char* file_name = "commits.mark";

  /// For the database of that id, which has had so many commits. It makes the mark of one that has had none.
  CommitMark(const Path& folder, std::string database_id, std::uint64_t commits);

  /// Why that database is not the one that the mark last saw, if it is not.
  [[nodiscard]] const std::optional<Doubt>& objection() const { return objection_; }

  /// After the commit is durable. The mark is written in place and not synced, which costs no time and no
  /// space: it may lag after a power cut or on a failing disk, but is never ahead.
  void raise_to(std::uint64_t commits);
  /// Moves it to a new file, if it was raised in place. Unless `even_if_early`, at most once a minute.
  void move_if_raised(bool even_if_early) noexcept;
  /// Durably puts a new mark in its place.
  void replace(std::uint64_t commits);

 private:
  [[nodiscard]] std::string line_for(std::uint32_t format, std::uint64_t commits,
                                     const FileIdentity& file) const;
  [[nodiscard]] std::optional<Doubt> examine(std::uint64_t commits) const;
  void open_in_place();

  Folder folder_;
  std::string database_id_;
  std::optional<Descriptor> file_;
  FileIdentity identity_;
  std::optional<std::uint64_t> raised_in_place_;
  std::chrono::steady_clock::time_point next_move_{};
  std::optional<Doubt> objection_;
};

}  // namespace hashgrove::server
