// The commands that run a server or call one.
#pragma once

#include "cli/commands.hpp"
#include "server/client/access.hpp"

namespace hashgrove::cli {

struct ServeOptions {
  std::string data;
  std::optional<std::string> config;
  std::optional<std::string> listen;
  std::optional<std::string> metrics;
  bool init = false;
  bool insecure = false;
  BackendChoice backend;
};

struct TokenOptions {
  std::string file;
};

struct SubmitOptions : BatchOptions {
  server::ServerAccess access;
  unsigned retry_seconds = 120;
  bool keep_job = false;
};

struct JobsOptions {
  std::string action = "list";
  std::string job_id;
  server::ServerAccess access;
};

struct HealthOptions {
  server::ServerAccess access;
  bool liveness = false;
};

Exit run(const ServeOptions& options, Console& console);
Exit run(const TokenOptions& options, Console& console);
Exit run(const SubmitOptions& options, Console& console);
Exit run(const JobsOptions& options, Console& console);
Exit run(const HealthOptions& options, Console& console);

}  // namespace hashgrove::cli
