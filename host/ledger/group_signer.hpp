// One signature from each of many keys, as their certificate requests need.
//
// Every stateful key goes through the same steps as with a Signer, in the same order: its marker, the
// ledger's commit, its marks, and only then the signature. But the keys of a group share the commit, and
// their trees are built and their signatures made on all threads. A kill costs each key of one group an
// index, and nothing else.
#pragma once

#include "host/ledger/signer.hpp"

namespace hashgrove {

struct GroupTask {
  StoredKey key;
  Message message;
  SignOptions how;
  // The outcome is one of these.
  Signature signature{};
  std::optional<InputError> refusal{};
};

/// One object serves one thread.
class GroupSigner {
 public:
  /// With `vouch_unused`, a key that the ledger lacks is activated as one that has never signed. `opener`
  /// must outlive it.
  GroupSigner(const Opener& opener, Path ledger, bool vouch_unused, const Hardware& hardware);

  /// The tasks' keys are different ones, and those that lie in a part lie in the same. A key that is refused
  /// does not stop the others, and spends no index.
  void sign(std::span<GroupTask> tasks);

 private:
  class Pending;

  [[nodiscard]] bool needs_activation(const Evidence& evidence) const;
  void choose_index(Pending& pending);
  void commit(std::span<const std::unique_ptr<Pending>> group);
  void in_parallel(std::span<const std::unique_ptr<Pending>> group,
                   const std::function<void(Pending&, SigningBackends&)>& step);

  const Opener& opener_;
  Path ledger_path_;
  bool vouch_unused_;
  Hardware hardware_;
  std::unique_ptr<Ledger> ledger_;
  std::vector<std::unique_ptr<SigningBackends>> backends_;  // one for each thread
};

}  // namespace hashgrove
