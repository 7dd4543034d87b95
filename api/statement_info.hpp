#pragma once

#include "hashgrove/batch.hpp"
#include "host/statement/statement.hpp"

namespace hashgrove::api {

StatementInfo statement_info(const SignedStatement& statement);

}  // namespace hashgrove::api
