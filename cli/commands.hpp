// Each of these adds some commands: their options, and the function that calls the library and prints its
// answer.
#pragma once

#include "cli/options.hpp"

namespace hashgrove::cli {

void add_making_commands(Parser& parser);
void add_batch_commands(Parser& parser);
void add_key_state_commands(Parser& parser);
void add_signing_commands(Parser& parser);
void add_pki_commands(Parser& parser);
void add_interchange_commands(Parser& parser);
void add_audit_commands(Parser& parser);
void add_service_commands(Parser& parser);
/// It comes last, since it describes the others.
void add_completions(Parser& parser);

/// For a command that writes many files. It names the first problems, and a reader that goes away does not
/// stop it.
Events copying_events(Console& console);
/// Only long work catches signals, so that they still end a wait for a passphrase or a pipe.
Events stopping_once_it_signs(Events events);

}  // namespace hashgrove::cli
