#include "host/batch/request.hpp"

namespace hashgrove {
namespace {

/// For each set, the key whose recipients take the most room. Any key without a recipient is refused.
std::vector<std::uint32_t> largest_keys(const BatchRequest& request) {
  const BatchDescription& description = request.description;
  if (description.is_uniform() && !description.batch.recipients().empty()) return {0};
  std::vector<std::pair<std::size_t, std::uint32_t>> largest(description.sets.size());
  for (std::uint32_t index = 0; index < description.ids.size(); ++index) {
    const std::string& own = description.own_recipient(index);
    if (own.empty() && description.batch.recipients().empty())
      throw InputError("the key " + in_quotes(description.ids.at(index)) + " has no recipient");
    const bool adds_one = !own.empty() && !std::ranges::binary_search(description.batch.recipients(), own);
    auto& of_set = largest[description.set_number(index)];
    of_set = std::max(of_set, {adds_one ? request.keyring.at(own).size() : 0, index});
  }
  std::vector<std::uint32_t> indices;
  indices.reserve(largest.size());
  for (const auto& [size, index] : largest) indices.push_back(index);
  return indices;
}

}  // namespace

BatchRequest make_request(KeyList key_list, Keyring keyring, const Owners& common, Packing packing,
                          std::optional<std::uint64_t> cache_nodes) {
  for (const Recipients& copy : common.copies) {
    for (const Recipient& recipient : copy.all()) {
      if (recipient.passphrase() == nullptr)
        keyring.insert_or_assign(recipient.fingerprint(), recipient.encoded());
    }
  }
  BatchRequest request{describe_batch(std::move(key_list), common, packing), std::move(keyring), {}};
  if (const PassphraseKey* passphrase = common.passphrase()) request.passphrase.emplace(*passphrase);

  for (const ParameterSet& set : request.description.sets) {
    if (common.shared()) require_shareable(set, common.copies.size());
  }
  OwnerCache owners(request);
  std::vector<std::shared_ptr<const std::vector<Recipients>>> largest;
  for (const std::uint32_t index : largest_keys(request)) largest.push_back(owners.of_key(index));
  request.cache_levels = cache_levels_for(request.description.sets, cache_nodes,
                                          [&](std::size_t set) { return Owners(*largest[set]); });
  return request;
}

std::vector<unsigned> cache_levels_for(const std::vector<ParameterSet>& sets,
                                       std::optional<std::uint64_t> nodes,
                                       const std::function<Owners(std::size_t set_number)>& owners_of) {
  const bool any_cache = std::ranges::any_of(sets, &ParameterSet::keeps_cache);
  std::vector<unsigned> levels;
  levels.reserve(sets.size());
  for (const ParameterSet& set : sets)
    levels.push_back(choose_cache_level(set, set.keeps_cache() || !any_cache ? nodes : std::nullopt,
                                        owners_of(levels.size())));
  return levels;
}

std::shared_ptr<const std::vector<Recipients>> OwnerCache::of_key(std::uint32_t index) {
  constexpr std::size_t most_recipients_kept = 2048;
  const std::string& own = request_.description.own_recipient(index);
  {
    const std::scoped_lock lock(mutex_);
    if (const auto kept = by_own_recipient_.find(own); kept != by_own_recipient_.end()) return kept->second;
  }
  const auto copies = std::make_shared<std::vector<Recipients>>();
  std::size_t decoded = 0;
  for (const std::vector<std::string>& fingerprints : request_.description.recipients_of_copies(index)) {
    std::vector<Recipient> recipients;
    for (const std::string& fingerprint : fingerprints) {
      if (request_.passphrase && request_.passphrase->fingerprint() == fingerprint) {
        recipients.push_back(*request_.passphrase);
        continue;
      }
      // A key sealed to a public key that has changed on its way here could never be opened.
      if (recipients.emplace_back(Recipient::decode(request_.keyring.at(fingerprint))).fingerprint() !=
          fingerprint)
        throw MismatchError("the recipient " + fingerprint + " has changed since it was read");
    }
    decoded += recipients.size();
    copies->emplace_back(std::move(recipients), request_.description.batch.quorum());
  }
  const std::scoped_lock lock(mutex_);
  if (by_own_recipient_.size() * decoded < most_recipients_kept) by_own_recipient_.emplace(own, copies);
  return copies;
}

}  // namespace hashgrove
