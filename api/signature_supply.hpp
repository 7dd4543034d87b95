#pragma once

#include <deque>

#include "api/key_access.hpp"

namespace hashgrove::api {

/// Makes the signatures of many messages, in their order. A stateful key reserves indices for several at
/// once, and SLH-DSA signs several at once.
class SignatureSupply {
 public:
  SignatureSupply(const StoredKey& key, const Opener& opener, const Path& ledger, const Hardware& hardware,
                  const Events& events)
      : set_(key.set()),
        events_(events),
        backends_(hardware.backend, hardware.threads),
        signer_(key, opener, ledger, backends_, with_progress_of_all(events)) {}

  [[nodiscard]] const hashgrove::Signer& signer() const { return signer_; }

  void expect(std::vector<Message> messages);

  /// Does what the next signature shares with others, so that an error here concerns them all.
  void prepare(const SignOptions& how);

  /// An InputError concerns this file alone.
  void take(const SignOptions& how, SignedFile& done);

 private:
  /// The signer knows only of the group at hand.
  Events with_progress_of_all(Events events);

  const ParameterSet& set_;
  const Events& events_;
  SigningBackends backends_;
  hashgrove::Signer signer_;
  std::vector<Message> messages_;
  std::size_t taken_ = 0;
  std::uint64_t reserved_ = 0;
  std::deque<SignatureOrRefusal> ready_;
};

}  // namespace hashgrove::api
