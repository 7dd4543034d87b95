// The audit log: JSON Lines in printable ASCII. It is not written through a logging library, since the
// caller must know whether its line reached the disk.
#pragma once

#include <atomic>
#include <mutex>

#include "host/base/files.hpp"
#include "host/base/text.hpp"
#include "server/observe/audit_chain.hpp"

namespace hashgrove::server {

/// Thread-safe. If the file is moved away, the next line starts a new one.
class AuditLog {
 public:
  /// `make_room` is called when the disk is full, and says whether another try is worth it.
  /// Each line has the `server_id`, unless that is empty.
  AuditLog(Path path, std::function<bool()> make_room, std::function<std::string()> server_id,
           Path head_file);

  /// Durable when it returns. Otherwise it throws.
  void record(const std::string& event, const JsonFields& fields);
  /// It is not synced. Returns whether it was written; a failure goes to the operator's log.
  bool note(const std::string& event, const JsonFields& fields);

  /// The link of the last line.
  [[nodiscard]] std::string head();
  /// Whether the last line was written.
  [[nodiscard]] bool works() const { return works_; }

 private:
  void write_line(const std::string& event, const JsonFields& fields, bool durably);
  /// `json` is empty if the file is only to be opened.
  std::shared_ptr<const Descriptor> append(const std::string& json);
  [[nodiscard]] int try_to_append(const std::string& line);
  [[nodiscard]] int open_if_moved();
  void set_failure(const std::string& cause);

  const Path path_;
  const std::function<bool()> make_room_;
  const std::function<std::string()> server_id_;
  std::mutex mutex_;
  AuditChain chain_;
  std::shared_ptr<const Descriptor> file_;
  bool ends_in_mid_line_ = false;
  bool is_keeping_up_ = true;
  std::atomic<bool> works_ = true;
};

}  // namespace hashgrove::server
