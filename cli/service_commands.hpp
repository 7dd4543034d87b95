// The commands that run a server or call one. They need gRPC, whose libraries would take most of the time of
// a short command to load. So `hashgrove` only parses them, and then becomes `hashgrove-service`, which has
// them.
#pragma once

#include "cli/batch_making.hpp"
#include "hashgrove/service.hpp"

namespace hashgrove::cli {

struct ServeArguments {
  Path data;
  std::optional<Path> config;
  std::optional<std::string> listen;
  std::optional<std::string> metrics;
  std::optional<std::string> health;
  std::optional<std::string> database;
  std::string role = "both";
  bool check_config = false;
  bool init = false;
  bool insecure = false;
  Hardware hardware;
};

struct DatabaseArguments {
  std::string action = "status";
  std::optional<Path> data;
  std::optional<Path> config;
  std::optional<std::string> database;
  std::vector<Path> audit_logs;
  bool without_audit_logs = false;
  bool nothing_lost = false;
  bool force = false;
};

struct AuditLogArguments {
  std::vector<Path> logs;
  std::vector<std::string> heads;
  std::optional<Path> data;
  bool mixed = false;
};

struct TokenArguments {
  Path file;
};

struct SubmitArguments : BatchArguments {
  ServerAccess access;
  unsigned retry_seconds = 120;
  bool keep_job = false;
  std::vector<Path> makers;
};

struct JobsArguments {
  std::string action = "list";
  std::string job_id;
  ServerAccess access;
  std::optional<Path> out;
  bool pack = false;
  unsigned retry_seconds = 120;
  std::vector<Path> makers;
};

struct HealthArguments {
  ServerAccess access;
  bool liveness = false;
};

using ServiceCommand = std::variant<ServeArguments*, DatabaseArguments*, AuditLogArguments*, TokenArguments*,
                                    SubmitArguments*, JobsArguments*, HealthArguments*>;

Exit run_service_command(ServiceCommand command, Console& console);

}  // namespace hashgrove::cli
