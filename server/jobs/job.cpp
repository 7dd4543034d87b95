#include "server/jobs/job.hpp"

#include "host/util/openssl.hpp"
#include "host/util/text.hpp"

namespace hashgrove::server {

std::string digest_of(const JobPlan& plan, const JobRequest& request) {
  const std::string ids = plan.named_ids ? to_hex(sha256(as_bytes(request.ids))) : "";
  const std::string meaning = joined(
      {plan.set->name, name_of(plan.check), std::to_string(plan.count), ids, joined(plan.fingerprints, " ")},
      "\n");
  return to_hex(sha256(as_bytes(meaning)));
}

}  // namespace hashgrove::server
