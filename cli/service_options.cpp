// The options of the service's commands.
#include "cli/batch_options.hpp"
#include "cli/commands.hpp"
#include "cli/service_commands.hpp"

namespace hashgrove::cli {
namespace {

constexpr auto in_service = [](auto& arguments, Console& console) {
  return run_service_command(&arguments, console);
};

void add_access(CLI::App* command, ServerAccess& access) {
  add_text(command, "--server", "ADDR", access.address,
           "HOST:PORT, or several of one service with commas between them")
      ->envname("HASHGROVE_SERVER")
      ->required();
  add_text(command, "--ca", "FILE", access.ca,
           "The authority of the server's certificate (default: the system's)")
      ->envname("HASHGROVE_CA");
  add_text(command, "--token-file", "FILE", access.token_file, "A file that holds your bearer token")
      ->envname("HASHGROVE_TOKEN_FILE");
  CLI::Option* certificate =
      add_text(command, "--cert", "FILE", access.certificate, "Your client certificate")
          ->envname("HASHGROVE_CERT");
  add_text(command, "--key", "FILE", access.private_key, "Its private key, unless that is in the same file")
      ->envname("HASHGROVE_KEY")
      ->needs(certificate);
  command->add_flag("--insecure", access.insecure, "Use no TLS; only for a loopback address");
}

void add_database(CLI::App* command, std::optional<std::string>& url) {
  add_text(command, "--database", "URL", url,
           "postgresql://..., which any number of servers share (default: the configuration's, or SQLite "
           "under --data)")
      ->envname("HASHGROVE_DATABASE");
}

CLI::Option* add_retry_for(CLI::App* command, unsigned& seconds) {
  return command
      ->add_option("--retry-for", seconds, "How long to wait for a server that has gone away (default: 120)")
      ->type_name("SECONDS")
      ->transform(decimal(0, 1'000'000));
}

void add_database_command(Parser& parser) {
  const auto [command, options] = parser.add_command<DatabaseArguments>(
      "database", "Show a server's database, recover it after a restore, or move it into PostgreSQL",
      {"database status --database postgresql://db1/hashgrove",
       "database recover --data state --audit-log saved-audit.log",
       "database import --data state --database postgresql://db1/hashgrove"},
      in_service);
  command->add_option("ACTION", options->action, "status (default), recover, or import")
      ->type_name("")
      ->check(CLI::IsMember({"status", "recover", "import"}).description(""));
  add_text(command, "--data", "DIR", options->data,
           "The data folder; if its jobs are in SQLite, its server must be stopped");
  add_text(command, "--config", "FILE", options->config,
           "The configuration (default: config.toml under --data)");
  add_database(command, options->database);
  CLI::Option* logs =
      add_repeated(command, "--audit-log", "FILE", options->audit_logs,
                   "To recover: an audit log from since the backup; repeat for every file of every server");
  CLI::Option* without_logs = command->add_flag(
      "--without-audit-logs", options->without_audit_logs,
      "To recover though some or all are lost; forgotten request ids can then make new keys");
  command
      ->add_flag("--nothing-lost", options->nothing_lost,
                 "To recover a database that was moved, and has all its commits")
      ->excludes(logs)
      ->excludes(without_logs);
  command->add_flag("--force", options->force,
                    "Recover even though nothing shows that the database has gone back");
}

void add_server_commands(Parser& parser) {
  const auto [serve, options] = parser.add_command<ServeArguments>(
      "serve", "Run the gRPC key generation service",
      {"serve --data state --init", "serve --data state --listen 0.0.0.0:50051 --metrics 127.0.0.1:9464",
       "serve --data state --database postgresql://db1/hashgrove --role worker",
       "serve --data trial --insecure"},
      in_service);
  add_text(serve, "--data", "DIR", options->data,
           "This server's own folder, which without --database also keeps the jobs")
      ->required();
  add_text(serve, "--listen", "ADDR", options->listen,
           "HOST:PORT; port 0 takes any (default: the configuration's, or localhost:50051)");
  add_text(serve, "--config", "FILE", options->config,
           "The configuration (default: config.toml under --data)");
  CLI::Option* init = serve->add_flag("--init", options->init,
                                      "Make a configuration with certificates and a first token, if there "
                                      "is none. Then serve if --listen is given, and exit if not");
  serve
      ->add_flag("--insecure", options->insecure,
                 "Use no TLS, and need no credentials; only on a loopback address")
      ->excludes(init);
  add_text(serve, "--metrics", "ADDR", options->metrics, "Serve Prometheus metrics there, at /metrics");
  add_text(serve, "--health", "ADDR", options->health, "Also answer gRPC health checks there, without TLS");
  add_database(serve, options->database);
  serve
      ->add_option("--role", options->role,
                   "With --database: front takes calls, worker makes keys, or both (default)")
      ->type_name("ROLE")
      ->check(CLI::IsMember({"front", "worker", "both"}).description(""));
  serve
      ->add_flag("--check-config", options->check_config,
                 "Check the options, the configuration and its files, and exit")
      ->excludes(init);
  add_backend(serve, options->hardware);
  add_database_command(parser);

  const auto [audit, logs] = parser.add_command<AuditLogArguments>(
      "audit-log", "Say whether a line of a server's audit log was changed, added or removed",
      {"audit-log state/audit.log state/audit.log.1 --data state"}, in_service);
  add_text(audit, "FILE", "", logs->logs, "Its files, in any order; - is standard input")->required();
  add_text(audit, "--data", "DIR", logs->data,
           "The server's folder, which shows whether the log's end is there");
  add_repeated(
      audit, "--head", "HEX", logs->heads,
      "A head that was printed earlier, which the log must pass through or start from; repeat for more");
  audit->add_flag("--mixed", logs->mixed,
                  "Pass over other lines, and text before a line, which are then not verified");

  const auto [token, token_options] = parser.add_command<TokenArguments>(
      "token", "Make a bearer token, and print its hash for the server's configuration",
      {"token factory.token"}, in_service);
  add_text(token, "FILE", "", token_options->file, "The new file that gets the token")->required();
}

void add_client_commands(Parser& parser) {
  const auto [submit, options] = parser.add_command<SubmitArguments>(
      "submit", "Have a server make a batch of keys, or go on with an interrupted one",
      {"submit XMSS-SHA2_10_256 --count 1000 --to alice.pem.pub --out keys --server gpu1:50051 --ca ca.pem "
       "--token-file token",
       "submit XMSS-SHA2_10_256 --out keys --server localhost:50051 --insecure"},
      in_service);
  add_batch(submit, options);
  add_access(submit, options->access);
  add_retry_for(submit, options->retry_seconds);
  submit->add_flag("--keep-job", options->keep_job, "Leave the job on the server when all its keys are here");
  add_known_makers(submit, "--maker", options->makers, "Fail unless the server signs as this maker");

  const auto [jobs, jobs_options] = parser.add_command<JobsArguments>(
      "jobs", "List, show, fetch, cancel or delete your jobs on a server",
      {"jobs --server gpu1:50051 --ca ca.pem --token-file token",
       "jobs fetch JOB --out keys --server gpu1:50051 --ca ca.pem --token-file token",
       "jobs cancel JOB --server localhost:50051 --insecure"},
      in_service);
  jobs->add_option("ACTION", jobs_options->action,
                   "list (default), show, fetch, cancel, or delete, which erases the job's keys")
      ->type_name("")
      ->check(CLI::IsMember({"list", "show", "fetch", "cancel", "delete"}).description(""));
  add_text(jobs, "JOB", "", jobs_options->job_id, "A job's id");
  add_access(jobs, jobs_options->access);
  CLI::Option* out = add_text(jobs, "--out", "DIR", jobs_options->out, "The batch folder that fetch fills");
  jobs->add_flag("--pack", jobs_options->pack, "Write many keys to a file")->needs(out);
  add_known_makers(jobs, "--maker", jobs_options->makers, "Fail unless the server signs as this maker");
  jobs->get_option("--maker")->needs(out);
  add_retry_for(jobs, jobs_options->retry_seconds)->needs(out);

  const auto [health, health_options] =
      parser.add_command<HealthArguments>("health", "Say whether a server can make keys now",
                                          {"health --server gpu1:50051 --ca ca.pem"}, in_service);
  add_access(health, health_options->access);
  health->add_flag("--liveness", health_options->liveness,
                   "Ask only whether it is running, even with its device out of service");
}

}  // namespace

void add_service_commands(Parser& parser) {
  add_server_commands(parser);
  add_client_commands(parser);
}

}  // namespace hashgrove::cli
