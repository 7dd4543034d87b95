#pragma once

#include "cli/batch_request.hpp"

namespace hashgrove::cli {

/// Prints what the run would have left to do, if `workers` like this process shared it. It writes nothing.
Exit dry_run(WantedKeys wanted, const KeygenOptions& options, unsigned workers, Console& console);

}  // namespace hashgrove::cli
