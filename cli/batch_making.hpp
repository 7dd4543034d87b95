// What keygen, submit and hashgrove-mpi do alike around the library's call.
#pragma once

#include "cli/passphrase.hpp"
#include "hashgrove/keygen.hpp"

namespace hashgrove::cli {

struct BatchArguments {
  api::BatchOptions options;
  Path out;
  SealingArguments passphrase;
  bool dry_run = false;
  MakerArguments maker{};

  /// Completes the options with what the command line leaves unsaid.
  const api::BatchOptions& settle(Console& console);
};

/// Until the operation has keys to finish, a signal ends the process at once. From then on it asks it to
/// stop.
Events stoppable_events(Console& console);

/// Without `workers`, the work is a server's, and its time is not known.
Exit show_plan(const api::BatchPlan& plan, unsigned workers, Console& console);

/// Returns whether the batch, or the shard, is complete and sound.
bool show_summary(const api::BatchResult& result, const BatchArguments& arguments, Console& console);
void show_next_commands(const api::BatchResult& result, const BatchArguments& arguments, Console& console);

/// The last words of keygen and hashgrove-mpi.
Exit conclude(const api::BatchResult& result, const BatchArguments& arguments, Console& console);

}  // namespace hashgrove::cli
