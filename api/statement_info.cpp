#include "api/statement_info.hpp"

#include <google/protobuf/util/time_util.h>

namespace hashgrove::api {

StatementInfo statement_info(const SignedStatement& statement) {
  const v1::Statement& says = statement.says;
  const v1::KeyFacts& facts = says.facts();
  const auto list = [](const auto& texts) { return std::vector<std::string>(texts.begin(), texts.end()); };
  std::set<std::string> earlier;
  for (const v1::Origin& origin : says.resealed_from()) earlier.insert(origin.maker());
  return {statement.fingerprint,
          statement.subject,
          says.batch_id(),
          says.count(),
          says.root(),
          google::protobuf::util::TimeUtil::ToString(says.sign_time()),
          list(facts.recipients()),
          facts.has_other_recipients(),
          facts.quorum(),
          list(facts.params()),
          list(facts.checks()),
          list(facts.backends()),
          list(facts.check_backends()),
          list(facts.generators()),
          says.job_id(),
          says.tenant(),
          list(earlier)};
}

std::string name_of(MakerVerdict verdict) {
  constexpr std::array names = {"none", "unchecked", "verified", "failed"};
  return names.at(static_cast<std::size_t>(verdict));
}

}  // namespace hashgrove::api
