#include <google/protobuf/util/time_util.h>

#include "api/guard.hpp"
#include "server/client/client.hpp"
#include "server/rpc/messages.hpp"

namespace hashgrove::api {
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

JobInfo job_info(const v1::Job& job) {
  return {job.job_id(),
          job.request_id(),
          state_of(job),
          job.params(),
          name_of(server::from_message(job.check())),
          {job.recipients().begin(), job.recipients().end()},
          job.count(),
          job.keys_made(),
          job.total_work(),
          job.completed_work(),
          job.stored_bytes(),
          time_text(job.create_time()),
          time_text(job.end_time()),
          time_text(job.expire_time()),
          job.blocked_reason(),
          job.error(),
          job.warning(),
          job.tenant()};
}

}  // namespace

std::vector<JobInfo> list_jobs(const ServerAccess& server) {
  return guarded([&] {
    std::vector<JobInfo> jobs;
    server::Client(server).list_jobs([&](const v1::Job& job) { jobs.push_back(job_info(job)); });
    return jobs;
  });
}

JobInfo get_job(const ServerAccess& server, const std::string& job_id) {
  return guarded([&] { return job_info(server::Client(server).get_job(job_id)); });
}

JobInfo cancel_job(const ServerAccess& server, const std::string& job_id) {
  return guarded([&] { return job_info(server::Client(server).cancel_job(job_id)); });
}

void delete_job(const ServerAccess& server, const std::string& job_id) {
  guarded([&] { server::Client(server).delete_job(job_id); });
}

bool is_serving(const ServerAccess& server, bool liveness) {
  return guarded([&] { return server::Client(server).is_serving(liveness ? "liveness" : ""); });
}

}  // namespace hashgrove::api
