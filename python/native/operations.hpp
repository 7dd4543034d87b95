// Every operation of the library, by its name.
#pragma once

#include <unistd.h>

#include "python/native/no_dumps.hpp"
#include "python/native/task.hpp"

namespace hashgrove::python {

/// Takes the operation's arguments, and returns what calls it with them.
Work work_for(const std::string& operation, Arguments& arguments);

/// What Python's Signer holds. Operations open it, use it and close it.
struct SignerState {
  std::mutex turn;
  Events events;  // of the operation whose turn it is
  std::optional<NoDumps> no_dumps;
  std::optional<Signer> signer;
};

class SignerHandle {
 public:
  SignerHandle() = default;
  SignerHandle(const SignerHandle&) = delete;
  SignerHandle& operator=(const SignerHandle&) = delete;
  /// A forked child leaves its copy alone, since the ledger's connection and the devices are the parent's.
  ~SignerHandle() {
    if (getpid() != process_) std::ignore = state_.release();
  }

  [[nodiscard]] std::shared_ptr<SignerState> state() const { return *state_; }

 private:
  pid_t process_ = getpid();
  std::unique_ptr<std::shared_ptr<SignerState>> state_ =
      std::make_unique<std::shared_ptr<SignerState>>(std::make_shared<SignerState>());
};

}  // namespace hashgrove::python
