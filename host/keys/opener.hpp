// All that a user has brought to open keys with: identities, a passphrase's key, and officers' fragments.
#pragma once

#include <algorithm>
#include <mutex>
#include "hashgrove/common.hpp"
#include "host/keys/passed_fragments.hpp"

namespace hashgrove {

/// Thread-safe.
class Opener {
 public:
  Opener(Identity only) : Opener({std::move(only)}, {}, {}) {}
  /// Of several identities, equal ones count once. Each file must be passed to one of them. `warn` hears once
  /// of each fragment that is wrong, and was not needed.
  Opener(std::vector<Identity> identities, std::vector<PassedFragments> passed, Warn warn);

  [[nodiscard]] const std::vector<Identity>& identities() const { return identities_; }
  /// Whether it has that recipient's identity, or a file of their fragments.
  [[nodiscard]] bool speaks_for(const std::string& fingerprint) const;
  /// Going by the fingerprints alone.
  template <class Fingerprints>
  [[nodiscard]] bool suffices(const Fingerprints& recipients, unsigned quorum) const {
    const auto count = std::ranges::count_if(recipients, std::bind_front(&Opener::speaks_for, this));
    return std::cmp_greater_equal(count, std::max(quorum, 1U));
  }
  [[nodiscard]] bool suffices(const v1::KeyRecord& copy) const {
    return suffices(copy.recipients(), copy.quorum());
  }
  /// Its identities and files that belong to none of those recipients, for people.
  [[nodiscard]] std::vector<std::string> strangers(const std::vector<std::string>& recipients,
                                                   unsigned quorum) const;
  /// Those that it has warned of, by their sources. Call it once nothing is being opened.
  [[nodiscard]] const std::map<Path, std::string>& wrong_fragments() const { return warned_of_; }
  /// For those that it does not suffice for. The error is about "it".
  [[nodiscard]] InputError refusal(const std::vector<std::string>& recipients, unsigned quorum) const;

  /// The encoded private state of a whole key or a single share. An InputError says what is wrong with "it".
  [[nodiscard]] SecretBytes unseal(const v1::KeyRecord& copy) const;

 private:
  [[nodiscard]] const Identity* identity_of(const std::string& fingerprint) const;
  [[nodiscard]] SecretBytes unseal_by_quorum(const v1::KeyRecord& copy) const;
  [[nodiscard]] SecretBytes open_passed(const v1::KeyRecord& copy, int place,
                                        const PassedFragments& file) const;

  std::vector<Identity> identities_;
  std::vector<PassedFragments> passed_;
  Warn warn_;
  mutable std::map<Path, std::string> warned_of_;
  std::shared_ptr<std::mutex> turn_ = std::make_shared<std::mutex>();  // at that set, and at a token
};

}  // namespace hashgrove
