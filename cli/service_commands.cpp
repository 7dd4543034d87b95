#include <algorithm>
#include <format>

#include "cli/process.hpp"
#include "cli/service_commands.hpp"
#include "server/admin.hpp"
#include "server/config/setup.hpp"
#include "server/config/token.hpp"
#include "server/server.hpp"

namespace hashgrove::cli {
namespace {

using server::Address;

std::optional<Address> address_in(const std::optional<std::string>& text) {
  return text ? std::optional(Address::parse(*text)) : std::nullopt;
}

void show_first_steps(const ServeArguments& options, const Path& config_file, Address address,
                      Console& console) {
  const Path client = config_file.parent_path() / "client";
  std::string steps = "Made " + shown(config_file) + ", a certificate for the server, and a first tenant.\n" +
                      "Its credentials are in " + shown(client) +
                      ": hand them to its user, and remove them here.\nNext:";
  if (!options.listen) {
    std::vector<std::string> serve = {"serve", "--data", options.data};
    if (options.config) serve.insert(serve.end(), {"--config", *options.config});
    if (options.database) serve.insert(serve.end(), {"--database", "URL"});
    steps += "\n  " + command_text(serve);
  }
  if (address.host == "0.0.0.0" || address.host == "::") address.host = "localhost";
  console.say(steps + "\n  " +
              command_text({"submit", "XMSS-SHA2_10_256", "--count", "10", "--out", "keys", "--server",
                            address.port == 0 ? "HOST:PORT" : address.text(), "--ca", client / "ca.pem",
                            "--token-file", client / "token"}));
}

Exit run_command(const ServeArguments& options, Console& console) {
  const server::ServerOptions server{.data = options.data,
                                     .config_file = options.config.value_or(options.data / "config.toml"),
                                     .config_is_named = options.config.has_value(),
                                     .listen = address_in(options.listen),
                                     .metrics = address_in(options.metrics),
                                     .health = address_in(options.health),
                                     .database = options.database,
                                     .takes_calls = options.role != "worker",
                                     .makes_keys = options.role != "front",
                                     .insecure = options.insecure,
                                     .backend = options.hardware.backend,
                                     .threads = options.hardware.threads};
  forbid_memory_dumps();
  if (!server.takes_calls && options.listen)
    throw InputError("a worker takes no calls, and so no --listen", Code::bad_usage);
  if (options.check_config) {
    server::check_config(server);
    console.result({{"config_ok", true}}, "The configuration is sound.");
    return Exit::done;
  }
  if (options.init) {
    const Address listen = server.listen.value_or(Address::usual());
    if (server::set_up(server.config_file, listen, server.metrics)) {
      show_first_steps(options, server.config_file, listen, console);
    } else if (!options.listen) {
      console.say(shown(server.config_file) + " exists already, and was left as it is.");
    }
    if (!options.listen) return Exit::done;
  }

  prepare_to_serve();
  const auto started = [&](const server::Endpoints& endpoints) {
    JsonFields fields;
    if (endpoints.grpc) fields.emplace_back("address", endpoints.grpc->text());
    if (endpoints.metrics) fields.emplace_back("metrics", endpoints.metrics->text());
    if (endpoints.health) fields.emplace_back("health", endpoints.health->text());
    console.result(fields, endpoints.grpc ? "Listening on " + endpoints.grpc->text() +
                                                (options.insecure ? ", without TLS" : "")
                                          : "Making keys for the jobs in the database");
  };
  server::serve(server, started, stop_requested);
  return Exit::done;
}

Exit show_status(const server::DatabaseStatus& status, Console& console) {
  Rows rows = {{"database", status.name},
               {"state", status.problem.empty() ? "trusted" : status.problem},
               {"jobs", std::format("{}, of which {} unfinished", status.jobs, status.unfinished_jobs)},
               {"stored", size_text(status.stored_bytes)}};
  for (const std::string& server : status.servers) rows.push_back({"server", server});
  console.result({{"database", status.name},
                  {"problem", status.problem},
                  {"jobs", std::to_string(status.jobs)},
                  {"unfinished_jobs", std::to_string(status.unfinished_jobs)},
                  {"stored_bytes", std::to_string(status.stored_bytes)},
                  {"servers", status.servers}},
                 table(rows));
  return answer(status.problem.empty());
}

Exit run_command(const DatabaseArguments& arguments, Console& console) {
  const server::DatabasePlace place{arguments.data, arguments.config, arguments.database};
  const bool says_how =
      !arguments.audit_logs.empty() || arguments.without_audit_logs || arguments.nothing_lost;
  if (arguments.action == "recover" && !says_how)
    throw InputError("'database recover' needs --audit-log, --without-audit-logs or --nothing-lost",
                     Code::bad_usage);
  if (arguments.action != "recover" && (says_how || arguments.force))
    throw InputError("'database " + arguments.action + "' takes none of the options for recovering",
                     Code::bad_usage);
  if (arguments.action == "status") return show_status(server::database_status(place), console);
  if (arguments.action == "import") {
    const server::ImportReport report = server::import_database(place);
    console.result({{"jobs", std::to_string(report.jobs)},
                    {"keys", std::to_string(report.keys)},
                    {"tombstones", std::to_string(report.tombstones)}},
                   std::format("Moved {} with {}, and {}.", counted(report.jobs, "job"),
                               counted(report.keys, "key"), counted(report.tombstones, "tombstone")));
    console.say("Serve with --database from now on. Remove " + shown(report.old_file) +
                " once you have a backup of PostgreSQL: it still holds the sealed keys.");
    return Exit::done;
  }
  const server::RecoveryReport report = server::recover_database(
      place, {arguments.audit_logs, arguments.without_audit_logs, arguments.nothing_lost, arguments.force});
  console.result(
      {{"database", report.database},
       {"jobs_ended", std::to_string(report.jobs_ended)},
       {"requests_in_logs", std::to_string(report.requests_in_logs)},
       {"requests_written_off", std::to_string(report.requests_written_off)}},
      "The database " + report.database + " is trusted." +
          (arguments.nothing_lost
               ? ""
               : std::format(
                     " Ended {}. Of {} in the audit logs, it had forgotten {}, which will make no new keys.",
                     counted(report.jobs_ended, "unfinished job"),
                     counted(report.requests_in_logs, "request id"), report.requests_written_off)));
  if (arguments.without_audit_logs)
    console.say(
        "A request id that the database has forgotten now makes new keys. Tell the clients not to repeat "
        "theirs.");
  return Exit::done;
}

Exit run_command(AuditLogArguments& arguments, Console& console) {
  std::ranges::transform(arguments.logs, arguments.logs.begin(), input_path);
  const server::AuditVerdict verdict =
      server::verify_audit_logs(arguments.logs, arguments.heads, arguments.data, arguments.mixed);
  if (verdict.has_strays && !arguments.mixed)
    console.say("If other output was collected with the log, or an earlier release began it, give --mixed.");
  if (verdict.unchained > 0)
    console.say("Not chained, and so not verified: " + counted(verdict.unchained, "line") + ".");
  if (verdict.ok() && !arguments.data)
    console.say("Only --data, or a --head that was noted later, shows whether the end was cut off.");
  return show_chain(verdict, console);
}

Exit run_command(const TokenArguments& options, Console& console) {
  const std::string hash = server::save_new_token(options.file);
  console.say("Made " + shown(options.file) +
              ", for --token-file. Put its hash under the tenant in the server's configuration:");
  console.result({{"token_file", options.file.native()}, {"token_sha256", hash}},
                 "token_sha256 = [\"" + hash + "\"]");
  return Exit::done;
}

Exit conclude(const api::SubmitResult& result, const BatchArguments& arguments, Console& console) {
  if (result.was_stopped) {
    console.say("Interrupted, with " + counted(result.keys.missing, "key") +
                " still to fetch. The job stays on the server. Run the same "
                "command again to go on with the job, or see 'hashgrove jobs' to cancel it.");
    return Exit::answer_is_no;
  }
  if (result.keys.batch.keys == 0) return Exit::done;
  if (!show_summary(result.keys, arguments, console) || result.jobs_in_trouble > 0) return Exit::answer_is_no;
  show_next_commands(result.keys, arguments, console);
  return Exit::done;
}

Exit run_command(SubmitArguments& arguments, Console& console) {
  const Events events = stoppable_events(console);
  const api::BatchOptions& batch = arguments.settle(console);
  const api::SubmitOptions options{arguments.access, std::chrono::seconds(arguments.retry_seconds),
                                   arguments.keep_job, arguments.makers};
  if (arguments.dry_run)
    return show_plan(api::plan_submission(arguments.out, batch, options, events), 0, console);
  return conclude(api::submit(arguments.out, batch, options, events), arguments, console);
}

Exit fetch_job(const JobsArguments& arguments, const Path& out, Console& console) {
  const api::SubmitResult result = api::fetch_job(
      out, arguments.job_id,
      {arguments.access, std::chrono::seconds(arguments.retry_seconds), arguments.pack, arguments.makers},
      stoppable_events(console));
  // The job's recipients are no default identity's.
  return conclude(
      result, {.options = {.params = "", .recipients = {"IDENTITY"}}, .out = out, .passphrase = {}}, console);
}

JsonFields fields_of(const api::JobInfo& job) {
  return {{"job_id", job.job_id},
          {"request_id", job.request_id},
          {"state", job.state},
          {"params", job.params},
          {"check", job.check},
          {"recipients", job.recipients},
          {"count", std::to_string(job.count)},
          {"keys_made", std::to_string(job.keys_made)},
          {"total_work", std::to_string(job.total_work)},
          {"completed_work", std::to_string(job.completed_work)},
          {"stored_bytes", std::to_string(job.stored_bytes)},
          {"create_time", job.create_time},
          {"end_time", job.end_time},
          {"expire_time", job.expire_time},
          {"blocked_reason", job.blocked_reason},
          {"error", job.error},
          {"warning", job.warning},
          {"tenant", job.tenant}};
}

void show_job(const api::JobInfo& job, Console& console) {
  const JsonFields fields = fields_of(job);
  Rows rows;
  for (const auto& [name, value] : fields) {
    const auto* list = std::get_if<std::vector<std::string>>(&value);
    const std::string text = list != nullptr ? joined(*list, " ") : std::get<std::string>(value);
    if (!text.empty()) rows.push_back({name, printable(text)});
  }
  console.result(fields, table(rows));
}

void show_jobs(const std::vector<api::JobInfo>& jobs, Console& console) {
  Rows rows = {{"JOB", "STATE", "SET", "KEYS", "CREATED", "EXPIRES"}};
  const bool of_several =
      std::ranges::any_of(jobs, [&](const api::JobInfo& job) { return job.tenant != jobs[0].tenant; });
  if (of_several) rows[0].emplace_back("TENANT");
  for (const api::JobInfo& job : jobs) {
    console.result(fields_of(job));
    const std::string state = job.state + (job.blocked_reason.empty() ? "" : ", blocked") +
                              (job.warning.empty() ? "" : ", warning");
    rows.push_back({printable(job.job_id), state, printable(job.params),
                    std::format("{}/{}", job.keys_made, job.count), job.create_time, job.expire_time});
    if (of_several) rows.back().push_back(printable(job.tenant));
  }
  jobs.empty() ? console.say("You have no jobs on this server.") : console.text_result(table(rows));
}

Exit run_command(const JobsArguments& arguments, Console& console) {
  const auto& [action, job_id, server, out, pack, retry_seconds, makers] = arguments;
  if ((action == "list") != job_id.empty()) {
    throw InputError(job_id.empty() ? "'jobs " + action + "' needs a job's id; 'jobs list' shows them"
                                    : "'jobs list' takes no job's id; use 'jobs show'",
                     Code::bad_usage);
  }
  if ((action == "fetch") != out.has_value())
    throw InputError(out ? "only 'jobs fetch' takes --out" : "'jobs fetch' needs --out", Code::bad_usage);
  if (out) return fetch_job(arguments, *out, console);
  if (action == "list") show_jobs(api::list_jobs(server), console);
  if (action == "show") show_job(api::get_job(server, job_id), console);
  if (action == "cancel") show_job(api::cancel_job(server, job_id), console);
  if (action == "delete") {
    api::delete_job(server, job_id);
    console.result({{"job_id", job_id}, {"deleted", true}},
                   "Deleted job " + job_id + ", and erased its keys.");
  }
  return Exit::done;
}

Exit run_command(const HealthArguments& arguments, Console& console) {
  const bool serving = api::is_serving(arguments.access, arguments.liveness);
  console.result({{"serving", serving}}, serving ? "SERVING" : "NOT_SERVING");
  return answer(serving);
}

}  // namespace

Exit run_service_command(ServiceCommand command, Console& console) {
  return std::visit([&](auto* arguments) { return run_command(*arguments, console); }, command);
}

}  // namespace hashgrove::cli
