#include "server/jobs/job_store.hpp"

#include <limits>

namespace hashgrove::server {

void for_each_job(JobStore& store, const std::function<void(const Job&)>& visit) {
  constexpr std::size_t jobs_at_a_time = 1000;
  std::vector<Job> page = store.newest({}, std::numeric_limits<std::int64_t>::max(), jobs_at_a_time);
  for (; !page.empty(); page = store.newest({}, page.back().number, jobs_at_a_time)) {
    for (const Job& job : page) visit(job);
  }
}

}  // namespace hashgrove::server
