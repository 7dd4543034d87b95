// Asking the person at the terminal for a secret.
#pragma once

#include <optional>
#include <string>

#include "host/storage/files.hpp"
#include "kernels/secret.hpp"

namespace hashgrove::cli {

class Terminal {
 public:
  /// Standard input if that is a terminal, or else the process's own. Empty if it has none.
  static std::optional<Terminal> open();
  /// Whether a person seems to run this command directly, so that a question which it can do without is in
  /// order.
  static bool is_attended();

  /// One line without its end, and without echo. Echo comes back even if a signal ends the process.
  [[nodiscard]] SecretBytes read_secret(const std::string& prompt) const;

 private:
  explicit Terminal(Descriptor device) : device_(std::move(device)) {}

  Descriptor device_;
};

}  // namespace hashgrove::cli
