// The hash chain through an audit log's lines, which goes on across rotation and restarts. docs/server.md
// specifies it.
#pragma once

#include "host/base/files.hpp"

namespace hashgrove::server {

/// In a server's data folder. It has the last link, which the log itself may no longer show.
inline constexpr const char* audit_head_file = "audit.head";

struct ChainLink {
  std::string chain;  // a random name, since several servers may write into one collection
  std::uint64_t number = 0;
  std::string hash{};
};

struct ChainedLine {
  ChainLink link;
  std::string previous;
  bool is_intact;  // its text has its hash
};

/// `json` starts at the line's brace. Nothing if it does not end as a chained line does.
std::optional<ChainedLine> parse_chained_line(std::string_view json);
/// Nothing if the file is missing or damaged.
std::optional<ChainLink> read_audit_head(const Path& file);

/// Not thread-safe.
class AuditChain {
 public:
  /// It goes on from `head_file`, or from a later line at the end of `log`. Without the former it begins a
  /// new chain.
  AuditChain(Path head_file, const Path& log);

  [[nodiscard]] const ChainLink& head() const { return head_; }
  /// That JSON object as the next line, with its line feed.
  [[nodiscard]] std::string line_for(std::string_view json);
  /// Once the line that it gave last has been written.
  void advance();
  /// When the log has been moved away, and so no longer shows the head after a power cut.
  void sync() const;

 private:
  Path head_file_;
  std::optional<Descriptor> file_;
  ChainLink head_;
  std::string next_hash_;
};

}  // namespace hashgrove::server
