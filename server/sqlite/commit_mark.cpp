#include "server/sqlite/commit_mark.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <format>

#include "hashgrove/limits.hpp"
#include "host/base/openssl.hpp"
#include "host/base/text.hpp"
#include "host/base/version.hpp"

namespace hashgrove::server {

CommitMark::CommitMark(const Path& folder, std::string database_id, std::uint64_t commits)
    : folder_(Folder::open(folder)), database_id_(std::move(database_id)) {
  if (commits == 0 && !folder_.has(file_name)) replace(0);
  objection_ = examine(commits);
  if (!objection_) open_in_place();
}

std::optional<Doubt> CommitMark::examine(std::uint64_t commits) const {
  const Path path = folder_.path() / file_name;
  if (!folder_.has(file_name)) return Doubt{shown(path) + " is missing, so it may be an older copy"};
  const std::string line(as_text(read_file(path, limits::key_file_bytes)));
  std::vector<std::string> fields = split(line, ' ');
  fields.resize(5);
  std::uint64_t marked = 0;
  std::from_chars(fields[2].data(), fields[2].data() + fields[2].size(), marked);
  const FileIdentity actual = FileIdentity::of(path);
  const bool is_format_2 = fields[0] == "2";
  const FileIdentity stated = is_format_2 ? actual : FileIdentity{fields[3], fields[4], actual.path};
  if (line != line_for(is_format_2 ? 2 : commit_mark_format, marked, stated))
    return Doubt{shown(path) + " is damaged, or is another database's"};
  if (marked > commits) {
    return Doubt{std::format("it has {} of the {} that {} counts, so it was restored, or has lost its log",
                             commits, counted(marked, "commit"), shown(path)),
                 /*loss_is_certain=*/true};
  }
  if (stated.is_same_file_as(actual)) return std::nullopt;
  return Doubt{"its folder is a copy, so it was restored from a backup, or moved to another file system"};
}

std::string CommitMark::line_for(std::uint32_t format, std::uint64_t commits,
                                 const FileIdentity& file) const {
  std::string fields = std::format("{} {} {:020}", format, database_id_, commits);
  if (format > 2) fields += " " + file.birth_time + " " + file.inode;
  return fields + " " + to_hex(sha256(as_bytes(fields))) + "\n";
}

void CommitMark::open_in_place() {
  const Path path = folder_.path() / file_name;
  identity_ = FileIdentity::of(path);
  if (file_.emplace(open(path.c_str(), O_WRONLY | O_CLOEXEC)).get() < 0)
    throw_file_error(errno, "write", path);
}

void CommitMark::replace(std::uint64_t commits) {
  StagedFile staged(folder_, file_name, private_file_mode);
  staged.append(as_bytes(
      line_for(commit_mark_format, commits, FileIdentity::of(folder_.path() / staged.staged_name()))));
  staged.sync();
  file_.reset();
  folder_.rename(staged.staged_name(), file_name);
  open_in_place();
}

void CommitMark::raise_to(std::uint64_t commits) {
  const std::string line = line_for(commit_mark_format, commits, identity_);
  if (file_) std::ignore = pwrite(file_->get(), line.data(), line.size(), 0);
  raised_in_place_ = commits;
  move_if_raised(/*even_if_early=*/!file_);
}

void CommitMark::move_if_raised(bool even_if_early) noexcept {
  const auto now = std::chrono::steady_clock::now();
  if (!raised_in_place_ || (now < next_move_ && !even_if_early)) return;
  next_move_ = now + std::chrono::minutes(1);
  try {
    replace(*raised_in_place_);
    raised_in_place_.reset();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): on a full disk it stays where it is
  }
}

}  // namespace hashgrove::server
