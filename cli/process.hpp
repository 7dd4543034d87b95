// Settings of the whole process, which a library must leave to its program.
#pragma once

namespace hashgrove::cli {

/// Before anything else.
void prepare_process();

/// Before a real secret exists: no core dumps, and no debugger of the same user.
void forbid_memory_dumps();

/// A reader of the output that goes away then fails the write, and does not end the process.
void ignore_broken_pipes();

/// For the time before any key is made, when there is nothing to finish: SIGINT, SIGTERM, SIGHUP and SIGUSR1
/// end the process at once, with the status for an incomplete batch.
void exit_on_stop_signals();

/// From now on those signals only make stop_requested() true, but a second SIGINT ends the process. A reader
/// of the output that goes away does not.
void catch_stop_signals(bool announce = true);
bool stop_requested();

/// As catch_stop_signals(), but nothing is printed among the log's lines, and SIGHUP, which tools send to
/// make a server reload, does no harm.
void prepare_to_serve();

}  // namespace hashgrove::cli
