// Publishing many small public files. They are synced in groups, since a sync for each would take most of the
// time.
#pragma once

#include <deque>

#include "host/base/files.hpp"

namespace hashgrove {

class GroupWriter {
 public:
  /// The folder must outlive it.
  explicit GroupWriter(const Folder& folder) : folder_(folder) {}

  /// A file of that name with other contents is never replaced. That is an InputError, at the latest from
  /// flush().
  void add(const std::string& name, ByteView contents);
  /// Calls `done` once all that has been added is durable.
  void then(std::function<void()> done) { waiting_.push_back(std::move(done)); }
  void flush();

 private:
  const Folder& folder_;
  std::deque<StagedFile> staged_;
  std::vector<std::pair<std::string, Bytes>> contents_;
  std::vector<std::function<void()>> waiting_;
};

}  // namespace hashgrove
