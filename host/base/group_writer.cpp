#include "host/base/group_writer.hpp"

#include <algorithm>

#include "host/base/text.hpp"

namespace hashgrove {

void GroupWriter::add(const std::string& name, ByteView contents) {
  constexpr std::size_t files_per_sync = 96;
  if (contents_.size() == files_per_sync) flush();
  staged_.emplace_back(folder_, name, contents, public_file_mode);
  contents_.emplace_back(name, to_bytes(contents));
}

void GroupWriter::flush() {
  std::ranges::for_each(staged_, &StagedFile::sync);
  for (std::size_t i = 0; i < contents_.size(); ++i) {
    const Path file = folder_.path() / contents_[i].first;
    if (!staged_[i].link() && !holds_exactly(file, contents_[i].second))
      throw InputError(shown(file) + " exists, and is never replaced", Code::output_taken);
  }
  staged_.clear();
  contents_.clear();
  folder_.sync();
  for (const std::function<void()>& done : std::exchange(waiting_, {})) done();
}

}  // namespace hashgrove
