#include "server/rpc/messages.hpp"

#include <google/protobuf/util/time_util.h>

#include "server/key_making.hpp"
#include "server/rpc/limits.hpp"
#include "server/rpc/status.hpp"

namespace hashgrove::server {
namespace {

google::protobuf::Timestamp to_message(Time time) {
  return google::protobuf::util::TimeUtil::MillisecondsToTimestamp(time.time_since_epoch().count());
}

}  // namespace

v1::CheckLevel to_message(CheckLevel level) {
  constexpr std::array levels = {v1::CHECK_LEVEL_SAMPLE, v1::CHECK_LEVEL_TWICE, v1::CHECK_LEVEL_CROSS};
  return levels.at(static_cast<std::size_t>(level));
}

CheckLevel from_message(v1::CheckLevel level) {
  if (level == v1::CHECK_LEVEL_CROSS) return CheckLevel::cross;
  return level == v1::CHECK_LEVEL_SAMPLE ? CheckLevel::sample : CheckLevel::twice;
}

v1::Job to_message(const Job& job, const std::optional<Refusal>& obstacle) {
  constexpr std::array states = {v1::JOB_STATE_QUEUED, v1::JOB_STATE_RUNNING, v1::JOB_STATE_SUCCEEDED,
                                 v1::JOB_STATE_CANCELLED, v1::JOB_STATE_FAILED};
  v1::Job message;
  message.set_job_id(job.id);
  message.set_request_id(job.request_id);
  message.set_params(job.plan.set->name);
  message.mutable_recipients()->Add(job.plan.fingerprints.begin(), job.plan.fingerprints.end());
  message.mutable_share_recipients()->Add(job.plan.shares.begin(), job.plan.shares.end());
  message.set_tenant(job.tenant);
  message.set_check(to_message(job.plan.check));
  message.set_count(job.plan.count);
  message.set_total_work(job.plan.work());
  message.set_key_bytes(job.plan.key_bytes);
  message.set_stored_bytes(job.stored_bytes());
  if (job.id.empty()) return message;

  message.set_state(states.at(static_cast<std::size_t>(job.state)));
  message.set_keys_made(job.made);
  message.set_completed_work(job.completed_work());
  *message.mutable_create_time() = to_message(job.create_time);
  message.set_error(job.error);
  message.set_warning(job.warning);
  if (job.ended()) {
    *message.mutable_end_time() = to_message(job.end_time);
    *message.mutable_expire_time() = to_message(job.expire_time);
  } else if (obstacle) {
    message.set_blocked_reason(name_of(obstacle->reason));
  }
  return message;
}

v1::CreateJobRequest order_of(const Job& job, const JobRequest& request) {
  const JobPlan& plan = job.plan;
  const DecodedRequest decoded(plan, request);
  v1::CreateJobRequest order;
  order.set_request_id(job.request_id);
  v1::KeySpec& spec = *order.mutable_spec();
  spec.set_params(plan.set->name);
  spec.set_check(to_message(plan.check));
  if (plan.cache_level)
    spec.set_cache_nodes(std::uint64_t{1} << (plan.set->tree_height() - *plan.cache_level));
  for (const Recipient& recipient : decoded.common) spec.add_recipients(as_text(recipient.encoded()));
  for (const Recipient& recipient : decoded.of_shares)
    spec.add_share_recipients(as_text(recipient.encoded()));
  for (const Recipient& recipient : decoded.own) order.add_own_recipients(as_text(recipient.encoded()));
  order.mutable_own_recipient_numbers()->Add(decoded.own_numbers.begin(), decoded.own_numbers.end());
  for (std::uint32_t index = 0; plan.named_ids && index < plan.count; ++index)
    order.add_ids(decoded.ids.at(index));
  if (!plan.named_ids) order.set_count(plan.count);
  return order;
}

v1::TenantInfo to_message(const Tenant& tenant, const Usage& usage) {
  v1::TenantInfo message;
  message.set_name(tenant.name);
  message.set_pending_work(usage.pending_work);
  message.set_max_pending_work(tenant.quota.max_pending_work);
  message.set_stored_bytes(usage.stored_bytes);
  message.set_max_stored_bytes(tenant.quota.max_stored_bytes);
  message.set_jobs(usage.jobs);
  message.set_max_jobs(tenant.quota.max_jobs);
  message.set_max_calls(tenant.max_calls);
  message.set_max_calls_per_second(tenant.max_calls_per_second);
  return message;
}

v1::RequestLimits request_limits() {
  v1::RequestLimits message;
  message.set_request_bytes(limits::create_request_bytes);
  message.set_job_keys(limits::keys_in_batch);
  message.set_id_bytes(limits::id_bytes);
  message.set_recipients(limits::recipients);
  message.set_generate_keys(limits::generate_keys);
  message.set_generate_work(limits::generate_work);
  message.set_generate_bytes(limits::generate_bytes);
  return message;
}

}  // namespace hashgrove::server
