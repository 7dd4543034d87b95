#include "server/observe/audit_reader.hpp"

#include <nlohmann/json.hpp>

#include "host/base/lines.hpp"
#include "host/base/text.hpp"

namespace hashgrove::server {

AuditTrail read_audit_logs(const std::vector<Path>& logs) {
  constexpr std::size_t longest_line = std::size_t{64} << 10;
  // After any other, the job may have been committed.
  const std::set<std::string> refusals = {"INVALID_ARGUMENT",    "PERMISSION_DENIED", "RESOURCE_EXHAUSTED",
                                          "FAILED_PRECONDITION", "ALREADY_EXISTS",    "DATA_LOSS"};
  AuditTrail trail;
  std::map<std::string, RequestName> by_call;
  std::set<std::string> refused_calls;
  for (const Path& log : logs) {
    bool is_audit_log = false;
    for_each_line(log, longest_line, [&](std::string_view line, std::uint64_t /*number*/) {
      if (is_audit_log && line.find("keys_sent") != std::string_view::npos &&
          line.find("CreateJob") == std::string_view::npos)
        return;
      const auto json = nlohmann::json::parse(line.substr(std::min(line.find('{'), line.size())), nullptr,
                                              /*allow_exceptions=*/false);
      const auto text = [&](const char* name) {
        return json.contains(name) && json[name].is_string() ? json[name].get<std::string>() : "";
      };
      // The operator's log has events too, but each with a level.
      is_audit_log =
          is_audit_log || (!text("event").empty() && !text("time").empty() && !json.contains("level"));
      trail.servers.insert(text("server"));
      if (text("method") != "CreateJob") return;
      if (text("event") == "outcome" && refusals.contains(text("code"))) refused_calls.insert(text("call"));
      if (text("event") == "request" && !text("request_id").empty() &&
          is_printable(text("request_id") + text("tenant")) &&
          !(json.contains("validate_only") && json["validate_only"] == true))
        by_call[text("call")] = {text("tenant"), text("request_id")};
    });
    if (!is_audit_log)
      throw InputError(
          shown(log) +
          " has no line of an audit log. If it is compressed, or wrapped in other JSON, unpack it first");
  }
  for (const auto& [call, request] : by_call) {
    if (!refused_calls.contains(call)) trail.accepted.insert(request);
  }
  return trail;
}

}  // namespace hashgrove::server
