// What a library must leave to its program: the settings of the process, its signals and its standard
// streams.
#pragma once

#include "cli/console.hpp"

namespace hashgrove::cli {

/// Before anything else.
void prepare_process(char** arguments);

/// Replaces this process with the program of that name in the same folder, with the same arguments.
[[noreturn]] void become_sibling_program(const std::string& name);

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

inline constexpr const char* standard_input = "/dev/stdin";

/// `-` is standard input.
Path input_path(const Path& argument);
/// The second would find it empty.
void require_one_reader_of_standard_input(const std::vector<Path>& arguments);
bool is_standard_output(const Path& argument);
/// Throws an InputError under --json, or if `is_binary` and it is a terminal; and a MachineError if it is
/// closed, or its reader has gone.
void require_standard_output(const Console& console, bool is_binary);
void write_standard_output(ByteView bytes, Console& console);

/// This process's arguments, without --report and the options that go with it.
std::vector<std::string> own_words_without_report();

}  // namespace hashgrove::cli
