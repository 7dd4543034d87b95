#include "server/jobs/recovery.hpp"

#include <format>

namespace hashgrove::server {

Recovered recover_after_loss(JobStore& store, const std::set<RequestName>& accepted,
                             std::chrono::milliseconds retention) {
  Recovered recovered;
  const auto end = [&](Job& job) {
    if (job.ended()) return;
    job.error = std::format(
        "the server's database was restored, and has only the first {} of this job's keys. Later ones may "
        "have "
        "been sent, so they are not made again",
        job.made);
    job.end(JobState::failed, store.now(), retention);
    ++recovered.jobs_ended;
  };
  store.recover([&] {
    for_each_job(store, [&](const Job& job) {
      if (!job.ended()) store.update(job.number, end);
    });
    for (const auto& [tenant, request_id] : accepted) {
      if (store.find_request(tenant, request_id) || store.tombstone_of_request(tenant, request_id)) continue;
      store.write_off(tenant, request_id, store.now());
      ++recovered.requests_written_off;
    }
  });
  return recovered;
}

void recover_without_loss(JobStore& store) {
  if (const std::optional<Doubt> doubt = store.condition().doubt; doubt && doubt->loss_is_certain)
    throw InputError("something was lost: " + doubt->cause);
  store.recover({});
}

}  // namespace hashgrove::server
