#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <cctype>
#include <format>

#include "cli/console.hpp"
#include "cli/service_commands.hpp"
#include "host/util/text.hpp"
#include "kernels/errors.hpp"
#include "server/client/client.hpp"
#include "server/rpc/messages.hpp"

namespace hashgrove::cli {
namespace {

std::string state_of(const v1::Job& job) {
  std::string name = v1::JobState_IsValid(job.state()) ? v1::JobState_Name(job.state()) : "JOB_STATE_UNKNOWN";
  name.erase(0, name.rfind('_') + 1);
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  return name;
}

/// Empty if it is not set.
std::string time_text(google::protobuf::Timestamp time) {
  time.clear_nanos();
  return time.seconds() == 0 ? "" : google::protobuf::util::TimeUtil::ToString(time);
}

JsonFields fields_of(const v1::Job& job) {
  return {{"job_id", job.job_id()},
          {"request_id", job.request_id()},
          {"state", state_of(job)},
          {"params", job.params()},
          {"check", name_of(server::from_message(job.check()))},
          {"recipients", std::vector<std::string>(job.recipients().begin(), job.recipients().end())},
          {"count", std::to_string(job.count())},
          {"keys_made", std::to_string(job.keys_made())},
          {"total_work", std::to_string(job.total_work())},
          {"completed_work", std::to_string(job.completed_work())},
          {"stored_bytes", std::to_string(job.stored_bytes())},
          {"create_time", time_text(job.create_time())},
          {"end_time", time_text(job.end_time())},
          {"expire_time", time_text(job.expire_time())},
          {"blocked_reason", job.blocked_reason()},
          {"error", job.error()},
          {"warning", job.warning()}};
}

void show(const v1::Job& job, Console& console) {
  const JsonFields fields = fields_of(job);
  std::vector<std::vector<std::string>> rows;
  for (const auto& [name, value] : fields) {
    const auto* list = std::get_if<std::vector<std::string>>(&value);
    const std::string text = list != nullptr ? joined(*list, " ") : std::get<std::string>(value);
    if (!text.empty()) rows.push_back({name, printable(text)});
  }
  console.result(fields, table(rows));
}

void list(server::Client& client, Console& console) {
  std::vector<std::vector<std::string>> rows = {{"JOB", "STATE", "SET", "KEYS", "CREATED", "EXPIRES"}};
  client.list_jobs([&](const v1::Job& job) {
    console.result(fields_of(job));
    const std::string note = std::string(job.blocked_reason().empty() ? "" : ", blocked") +
                             (job.warning().empty() ? "" : ", warning");
    rows.push_back({printable(job.job_id()), state_of(job) + note, printable(job.params()),
                    std::format("{}/{}", job.keys_made(), job.count()), time_text(job.create_time()),
                    time_text(job.expire_time())});
  });
  if (rows.size() == 1) {
    console.say("You have no jobs on this server.");
  } else {
    console.text_result(table(rows));
  }
}

}  // namespace

Exit run(const JobsOptions& options, Console& console) {
  if ((options.action == "list") != options.job_id.empty()) {
    throw InputError(options.job_id.empty()
                         ? "'jobs " + options.action + "' needs a job's id; 'jobs list' shows them"
                         : "'jobs list' takes no job's id; use 'jobs show'");
  }
  server::Client client(options.access);
  if (options.action == "list") {
    list(client, console);
  } else if (options.action == "show") {
    show(client.get_job(options.job_id), console);
  } else if (options.action == "cancel") {
    show(client.cancel_job(options.job_id), console);
  } else {
    client.delete_job(options.job_id);
    console.result({{"job_id", options.job_id}, {"deleted", true}},
                   "Deleted job " + options.job_id + ", and erased its keys.");
  }
  return Exit::done;
}

}  // namespace hashgrove::cli
