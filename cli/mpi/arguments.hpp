#pragma once

#include <optional>

#include "cli/commands.hpp"

namespace hashgrove::cli {

/// keygen's options, with or without that word before them. Empty if help or the version was asked for, and
/// printed.
std::optional<KeygenOptions> parse_mpi_arguments(int argc, const char* const* argv, Console& console);

}  // namespace hashgrove::cli
