// Writing keys again for other recipients. The originals stay as they are, so nothing is revoked.
#pragma once

#include "host/batch/copy_keys.hpp"
#include "host/batch/provenance.hpp"

namespace hashgrove {

inline constexpr const char* reseal_command = "reseal";

/// The same key, range and origin in new envelopes. A record in shares needs as many `owners`, and an
/// opener of every share. An InputError says what is wrong with "it".
v1::KeyRecord reseal_record(const v1::KeyRecord& record, const Opener& opener, const Owners& owners);

/// What the keys of a source have in common.
struct SourceOwners {
  explicit SourceOwners(const KeySource& source);

  /// Each different list of recipients that a key or a share has, with its quorum.
  std::set<std::pair<std::vector<std::string>, unsigned>> copies;
  std::vector<std::string> openers;  // the fingerprints that are in all of those
  unsigned quorum = 0;               // the highest
  std::string passphrase_id;         // the text of the PassphraseId among those, or nothing
  std::size_t shares = 0;            // of each key; 0 for whole keys, and for single shares
  bool any_stateful = false;
};

/// As passphrase_id_of_batch, for a folder that an earlier run may have begun to reseal these keys into.
std::optional<std::string> passphrase_id_of_copies(const KeySource& source, const Path& folder);

/// For copy_keys, with new envelopes. An original that is active signs on. The arguments must outlive it.
/// `maker` may be null. Otherwise it signs for the copies, and so takes only keys that `provenance` finds
/// sound.
CopyOrder resealing(const Opener& opener, const Owners& owners, const Maker* maker, Provenance& provenance);

}  // namespace hashgrove
