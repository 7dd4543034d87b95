#include "server/jobs/appetite.hpp"

#include <cmath>

namespace hashgrove::server {

bool Appetite::wants(const Job& job, std::span<const Holding> held) const {
  double of_older = 0;
  double of_smaller = 0;
  for (const Holding& holding : held) {
    if (holding.job <= job.number) of_older += holding.launches;
    if (holding.job_work <= 2 * job.plan.work()) of_smaller += holding.launches;
  }
  return is_low(std::min(of_older, of_smaller));
}

std::uint64_t Appetite::portion(const Pace& pace, std::uint64_t free_keys) const {
  const auto keys_in = [&](double launches) {
    return static_cast<std::uint64_t>(std::ceil(launches * pace.keys_per_launch));
  };
  constexpr double depths_in_a_slice = 4;
  const std::uint64_t groups =
      (keys_in(depths_in_a_slice * depth_) + pace.keys_abreast - 1) / pace.keys_abreast;
  const std::uint64_t even_share = (free_keys + workers_ - 1) / workers_;
  return std::min(groups * pace.keys_abreast, std::max(even_share, keys_in(1)));
}

}  // namespace hashgrove::server
