#include "server/jobs/job.hpp"

#include <format>

#include "host/base/openssl.hpp"
#include "host/base/text.hpp"

namespace hashgrove::server {
namespace {

std::string key_checksum(const Job& job, std::int64_t position, std::string_view record) {
  const Digest digest =
      Sha256Hasher().add(as_bytes(std::format("{} {} ", job.id, position))).add(as_bytes(record)).finish();
  return std::string(as_text(digest).substr(0, key_checksum_bytes));
}

}  // namespace

std::string digest_of(const JobPlan& plan, const JobRequest& request) {
  const std::string ids = plan.named_ids ? to_hex(sha256(as_bytes(request.ids))) : "";
  std::string meaning = joined(
      {plan.set->name, name_of(plan.check), std::to_string(plan.count), ids, joined(plan.fingerprints, " ")},
      "\n");
  if (!plan.shares.empty()) meaning += "\nshares " + joined(plan.shares, " ");
  if (!plan.own_recipients_digest.empty()) meaning += "\nown recipients " + plan.own_recipients_digest;
  if (plan.cache_level) meaning += "\ncache level " + std::to_string(*plan.cache_level);
  return to_hex(sha256(as_bytes(meaning)));
}

bool asks_for_the_same(const JobPlan& plan, const JobRequest& request, const JobPlan& stored) {
  if (!plan.any_check_will_do || plan.check == stored.check) return plan.digest == stored.digest;
  JobPlan at_its_level = plan;
  at_its_level.check = stored.check;
  return digest_of(at_its_level, request) == stored.digest;
}

std::uint64_t Job::completed_work() const {
  const unsigned height = plan.set->tree_height();
  const std::uint64_t whole_trees = leaves >> height;
  return whole_trees * plan.key_work() + (leaves - (whole_trees << height)) * (plan.key_work() >> height);
}

void Job::end(JobState final_state, Time now, std::chrono::milliseconds usual_retention) {
  state = final_state;
  leaves = made << plan.set->tree_height();
  end_time = now;
  expire_time = now + retention.value_or(usual_retention);
}

std::string with_checksum(const Job& job, std::int64_t position, const std::string& record) {
  return job.has_key_checksums ? record + key_checksum(job, position, record) : record;
}

std::optional<std::string> without_checksum(const Job& job, std::int64_t position, std::string stored) {
  if (!job.has_key_checksums) return stored;
  if (stored.size() < key_checksum_bytes) return std::nullopt;
  const std::string checksum = stored.substr(stored.size() - key_checksum_bytes);
  stored.resize(stored.size() - key_checksum_bytes);
  return checksum == key_checksum(job, position, stored) ? std::optional(std::move(stored)) : std::nullopt;
}

}  // namespace hashgrove::server
