#include "host/keys/owners.hpp"

#include <algorithm>
#include <bit>
#include <format>
#include <set>

#include "hashgrove/limits.hpp"

namespace hashgrove {
namespace {

bool fits_in_a_record(const ParameterSet& set, unsigned cache_level, const Owners& owners) {
  // For each copy: the id, the set's name and the public key, fingerprints inside the share and outside, and
  // the JSON.
  constexpr std::size_t small_fields = 2048;
  constexpr std::size_t each_recipient = 2 * 67;
  std::size_t total = 0;
  for (const Recipients& copy : owners.copies)
    total += sealed_bytes(set, cache_level, copy) * 4 / 3 + copy.all().size() * each_recipient + small_fields;
  return total <= limits::record_bytes;
}

Recipients with_one_more(const Recipients* others, Recipient one) {
  std::vector<Recipient> all = others != nullptr ? others->all() : std::vector<Recipient>();
  all.push_back(std::move(one));
  return Recipients(std::move(all));
}

}  // namespace

std::vector<Recipients> load_recipients(const std::vector<Path>& of_all, const std::vector<Path>& of_shares) {
  if (of_all.size() > limits::recipients)
    throw InputError(std::format("a key has 1 to {} recipients, not {}", limits::recipients, of_all.size()));
  // Each file is read once, since it may be a pipe.
  std::vector<Recipient> loaded;
  std::ranges::transform(of_all, std::back_inserter(loaded), Recipient::load);
  std::vector<Recipients> common;
  if (!loaded.empty()) common.emplace_back(std::move(loaded));
  std::vector<Recipients> copies;
  copies.reserve(of_shares.size());
  for (const Path& path : of_shares)
    copies.push_back(with_one_more(common.empty() ? nullptr : common.data(), Recipient::load(path)));
  return copies.empty() ? common : copies;
}

std::vector<Recipients> with_passphrase(std::vector<Recipients> copies,
                                        const std::optional<PassphraseKey>& key) {
  if (!key) return copies;
  for (Recipients& copy : copies) copy = with_one_more(&copy, Recipient(*key));
  if (copies.empty()) copies.emplace_back(Recipient(*key));
  return copies;
}

std::vector<Recipients> with_quorum(std::vector<Recipients> copies, std::optional<unsigned> quorum,
                                    bool has_passphrase) {
  if (quorum == 0U) throw InputError("a quorum is at least 1", Code::invalid_quorum);
  if (quorum.value_or(1) == 1) return copies;
  if (has_passphrase) {
    throw InputError(
        "keys with a quorum take no passphrase, which would open them alone. Each recipient can encrypt "
        "their "
        "identity with one",
        Code::invalid_quorum);
  }
  if (copies.empty()) throw InputError("a quorum needs recipients that all keys have", Code::invalid_quorum);
  for (Recipients& copy : copies) copy = Recipients(copy.all(), quorum.value_or(0));
  return copies;
}

RecipientFiles Owners::files() const {
  RecipientFiles files;
  for (const Recipients& copy : copies) {
    for (const Recipient& recipient : copy.all()) {
      if (!recipient.file().empty()) files.emplace(recipient.fingerprint(), recipient.file());
    }
  }
  return files;
}

std::string recipient_text(const std::string& fingerprint, const std::string& passphrase_id,
                           const RecipientFiles& files) {
  if (fingerprint == passphrase_fingerprint(passphrase_id))
    return printable(fingerprint) + " (the passphrase)";
  const auto file = files.find(fingerprint);
  return printable(fingerprint) + (file == files.end() ? "" : " (" + shown(file->second) + ")");
}

std::vector<std::string> Owners::fingerprints() const {
  std::set<std::string> all;
  for (const Recipients& copy : copies) {
    for (const Recipient& recipient : copy.all()) all.insert(recipient.fingerprint());
  }
  return {all.begin(), all.end()};
}

void require_shareable(const ParameterSet& set, std::size_t shares) {
  if (!set.stateful())
    throw InputError(set.name + " keeps no state, so it needs no shares; seal the whole key to each site",
                     Code::recipient_needed);
  if (shares < 2) throw InputError("one share would be the whole key", Code::wrong_shares);
  if (shares > limits::shares)
    throw InputError(std::format("{} shares are too many; the limit is {}", shares, limits::shares));
  if (const std::uint64_t leaves = std::uint64_t{1} << set.tree_height(); shares > leaves)
    throw InputError(
        std::format("the top tree of {} has {} leaves, and so at most that many shares", set.name, leaves));
}

std::uint64_t share_boundary(const ParameterSet& set, std::size_t number, std::size_t count) {
  return set.stateful() ? (std::uint64_t{number} << set.tree_height()) / count << set.height_below(0) : 0;
}

std::size_t sealed_bytes(const ParameterSet& set, unsigned cache_level, const Recipients& recipients) {
  return set.seed_bytes() + set.row_bytes(cache_level) + recipients.envelope_overhead();
}

unsigned choose_cache_level(const ParameterSet& set, std::optional<std::uint64_t> nodes,
                            const Owners& owners) {
  const unsigned height = set.tree_height();
  unsigned lowest = set.keeps_cache() ? 0 : height;
  while (lowest < height &&
         (set.row_bytes(lowest) > limits::cache_bytes || !fits_in_a_record(set, lowest, owners)))
    ++lowest;
  if (!fits_in_a_record(set, lowest, owners)) {
    throw InputError(std::format("the shares' recipients do not fit in a record of {} bytes; name fewer",
                                 limits::record_bytes));
  }
  if (!nodes) return std::max(set.default_cache_level(), lowest);
  if (*nodes <= 1) return height;

  if (!set.keeps_cache())
    throw InputError(set.name + " signs without a tree cache", Code::option_not_applicable,
                     {{"option", "cache"}});
  const std::uint64_t most = std::uint64_t{1} << (height - lowest);
  if (*nodes > most) {
    throw InputError(
        std::format("a cache of {} nodes is too large: a key of {}{} can have at most {}", *nodes, set.name,
                    owners.shared() ? " in " + counted(owners.copies.size(), "share") : "", most));
  }
  if (!std::has_single_bit(*nodes)) {
    throw InputError(
        std::format("a cache is one row of the tree, so it cannot have {} nodes; choose {} or {}", *nodes,
                    std::bit_floor(*nodes), std::bit_ceil(*nodes)));
  }
  return height - static_cast<unsigned>(std::countr_zero(*nodes));
}

}  // namespace hashgrove
