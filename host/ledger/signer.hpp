// Signing with a stored key of any set. A stateful key's indices are spent in the ledger before they are
// used.
#pragma once

#include <deque>
#include "host/ledger/evidence.hpp"
#include "host/signing/signatures.hpp"

namespace hashgrove {

/// The key's entry, if the evidence lets it make `count` more signatures through that ledger. Otherwise it
/// refuses.
LedgerEntry entry_to_sign_with(const StoredKey& key, const Path& ledger, const Evidence& evidence,
                               std::uint64_t count);

std::string digest_for_history(const Message& message);

/// One object serves one thread. Any number of them, in any processes, may share a key and a ledger.
class Signer {
 public:
  /// Refuses a stateful key that is not active in the ledger; a key of FIPS 205's sets does not touch it.
  /// `backends` must outlive the signer.
  Signer(StoredKey key, const Opener& opener, const Path& ledger, SigningBackends& backends,
         Events events = {});
  Signer(const Signer&) = delete;
  Signer& operator=(const Signer&) = delete;

  /// For a valid signature of this key. If the ledger has not spent its index, the ledger has gone back, and
  /// signs no more until the key is activated past it.
  void note_signature(std::uint64_t index) const;

  /// Refuses if fewer indices are left, and spends none.
  void require_left(std::uint64_t count) const;

  /// Spends `count` indices in one commit, for the next calls of sign(); or none, if fewer are left. Those
  /// that are not used, from this block or an earlier one, are lost.
  void reserve(std::uint64_t count);

  /// The same for these messages, which that one commit also enters in the history. The next calls of sign()
  /// must be for them, in turn.
  void reserve_for(std::span<const Message> messages);

  /// Reserves one index if it has none. The history has the message's digest before the signature exists, and
  /// the signature has been verified.
  Signature sign(const Message& message, const SignOptions& options = {});

  /// For SLH-DSA, as the function of that name. If the set has a limit, they are counted first.
  std::vector<SignatureOrRefusal> sign_together(std::span<const Message> messages,
                                                const SignOptions& options);

  /// After the last signatures of a stateless key that has a limit.
  [[nodiscard]] std::optional<std::uint64_t> count_left() const { return count_left_; }
  [[nodiscard]] std::uint64_t reserved_left() const { return end_reserved_ - next_reserved_; }
  /// As of the last reservation. Empty for SLH-DSA.
  [[nodiscard]] const std::optional<LedgerEntry>& entry() const { return entry_; }

 private:
  [[nodiscard]] LedgerEntry usable(const Evidence& evidence, std::uint64_t count) const;

  void require_own_process() const;
  void spend(std::uint64_t count, const std::vector<std::string>& digests);

  StoredKey stored_;
  SigningKey key_;
  Path ledger_path_;
  SigningBackends& backends_;
  Events events_;
  std::unique_ptr<Ledger> ledger_;  // null for a key that is neither stateful nor counted
  std::optional<std::uint64_t> count_left_;
  std::unique_ptr<TreeStore> store_;  // null for SLH-DSA, like the next
  std::unique_ptr<KeyTrees> trees_;
  std::optional<LedgerEntry> entry_;
  std::uint64_t next_reserved_ = 0;
  std::uint64_t end_reserved_ = 0;
  std::deque<bool> is_in_history_;  // for the next reserved indices
  pid_t process_;
  bool had_markers_;
};

}  // namespace hashgrove
