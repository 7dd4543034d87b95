// All that it takes to make a batch's keys.
#pragma once

#include <mutex>

#include "host/batch/description.hpp"
#include "host/statement/maker.hpp"

namespace hashgrove {

/// Recipient::encoded() by fingerprint. A manifest may name a recipient for each key, and parsed ones take
/// ten times the memory.
using Keyring = std::map<std::string, Bytes>;

/// All but the passphrase's key is public.
struct BatchRequest {
  BatchDescription description;
  Keyring keyring;                     // has every public key that the description names
  std::vector<unsigned> cache_levels;  // for each set
  std::optional<Recipient> passphrase{};
  SignContent sign{};  // if the description has a maker
};

/// `keyring` has the keys' own recipients, and `common` are those of every key. What could not be sealed or
/// stored is refused here, with an InputError.
BatchRequest make_request(KeyList key_list, Keyring keyring, const Owners& common, Packing packing = {},
                          std::optional<std::uint64_t> cache_nodes = {});

/// See choose_cache_level. In a mixed batch, `nodes` is for the sets that have a cache.
std::vector<unsigned> cache_levels_for(const std::vector<ParameterSet>& sets,
                                       std::optional<std::uint64_t> nodes,
                                       const std::function<Owners(std::size_t set_number)>& owners_of);

/// Gives each key of a request, which must outlive it, its recipients. Thread-safe.
class OwnerCache {
 public:
  explicit OwnerCache(const BatchRequest& request) : request_(request) {}

  /// Those of the whole key, or of each share.
  std::shared_ptr<const std::vector<Recipients>> of_key(std::uint32_t index);

 private:
  const BatchRequest& request_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const std::vector<Recipients>>> by_own_recipient_;
};

}  // namespace hashgrove
