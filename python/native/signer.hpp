// The library's Signer, which outlives the operations that use it.
#pragma once

#include <unistd.h>

#include "python/native/no_dumps.hpp"
#include "python/native/operations.hpp"

namespace hashgrove::python {

/// What Python's Signer holds. One operation opens it, and others use it.
struct SignerState {
  std::mutex turn;
  Events events;  // of the operation whose turn it is
  std::optional<NoDumps> no_dumps;
  std::unique_ptr<Signer> signer;
};

class SignerHandle {
 public:
  SignerHandle() = default;
  SignerHandle(const SignerHandle&) = delete;
  SignerHandle& operator=(const SignerHandle&) = delete;
  ~SignerHandle() { close(); }

  /// The signer goes with the last operation that has it. A forked child leaves its copy alone, since the
  /// ledger's connection and the devices are the parent's.
  void close() {
    if (getpid() != process_) std::ignore = state_.release();
    state_.reset();
  }

  [[nodiscard]] std::shared_ptr<SignerState> state() const {
    if (!state_) throw InputError("the Signer is closed", Code::bad_usage);
    return *state_;
  }

 private:
  pid_t process_ = getpid();
  std::unique_ptr<std::shared_ptr<SignerState>> state_ =
      std::make_unique<std::shared_ptr<SignerState>>(std::make_shared<SignerState>());
};

Operations signer_operations();

}  // namespace hashgrove::python
