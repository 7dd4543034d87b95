// Finding the identity or passphrase that opens keys, and asking for it when that is needed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "host/sealing/identity.hpp"

namespace hashgrove::cli {

/// What is to be opened.
struct SealedKeys {
  Path path;
  std::vector<std::string> recipients;
  std::string passphrase_id;  // empty if no passphrase is among them
};

/// In this order: what the options name, the user's default identity if it is a recipient, and the keys'
/// passphrase. The result need not be a recipient. A passphrase that is given and opens nothing is an
/// InputError, so that nobody takes it to have worked. It also forbids memory dumps, since secrets follow.
Identity find_opener(const OpeningOptions& options, const SealedKeys& keys, Console& console);

struct OptionalOpener {
  std::optional<Identity> identity;  // a recipient
  std::string why_none{};
};

/// For a command that can do without, and was given no option. It asks only if the terminal is attended.
OptionalOpener offer_to_open(const SealedKeys& keys, Console& console);

}  // namespace hashgrove::cli
