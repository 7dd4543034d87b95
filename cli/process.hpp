// Settings of the whole process, which a library must leave to its program.
#pragma once

namespace hashgrove::cli {

/// Before anything else.
void prepare_process();

/// Before a real secret exists: no core dumps, and no debugger of the same user.
void forbid_memory_dumps();

/// From now on the first SIGINT, SIGTERM or SIGHUP only makes stop_requested() true. A second of the same
/// kind ends the process. A reader of the output that goes away does not.
void catch_stop_signals();
bool stop_requested();

}  // namespace hashgrove::cli
