#pragma once

#include "cli/commands.hpp"

namespace hashgrove::cli {

/// Parses the command line and runs the command, or prints help. Bad usage is an InputError.
Exit parse_and_run(int argc, const char* const* argv, Console& console);

}  // namespace hashgrove::cli
