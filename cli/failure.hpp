// The one place where errors become exit statuses.
#pragma once

#include <string>

#include "cli/commands.hpp"

namespace hashgrove::cli {

struct Failure {
  Exit status;
  std::string message;
};

/// Call it while handling a std::exception.
Failure current_failure();

}  // namespace hashgrove::cli
