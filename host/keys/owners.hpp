// Who gets a new key, and how large a tree cache goes with it.
#pragma once

#include "host/keys/recipient.hpp"
#include "host/schemes/params.hpp"

namespace hashgrove {

/// A view, which the recipients must outlive.
struct Owners {
  Owners(const Recipients& of_whole_key) : copies(&of_whole_key, 1) {}
  explicit Owners(std::span<const Recipients> of_each_copy) : copies(of_each_copy) {}

  [[nodiscard]] bool shared() const { return copies.size() > 1; }
  [[nodiscard]] unsigned quorum() const { return copies.empty() ? 0 : copies[0].quorum(); }
  /// Of all copies, sorted, and each once.
  [[nodiscard]] std::vector<std::string> fingerprints() const;

  [[nodiscard]] RecipientFiles files() const;
  /// The one that all copies have, or null.
  [[nodiscard]] const PassphraseKey* passphrase() const {
    return copies.empty() ? nullptr : copies[0].passphrase();
  }

  std::span<const Recipients> copies;  // one is the whole key, and more are its shares
};

/// Those of the whole key, or of each share. Empty if no file is named.
std::vector<Recipients> load_recipients(const std::vector<Path>& of_all, const std::vector<Path>& of_shares);

/// `copies`, each with the passphrase too, if there is one.
std::vector<Recipients> with_passphrase(std::vector<Recipients> copies,
                                        const std::optional<PassphraseKey>& key);

/// `copies`, of which each is to take `quorum` of its recipients to open. An InputError if that cannot be.
std::vector<Recipients> with_quorum(std::vector<Recipients> copies, std::optional<unsigned> quorum,
                                    bool has_passphrase);

/// A fingerprint for people, with its file, or marked if it is that of the passphrase.
std::string recipient_text(const std::string& fingerprint, const std::string& passphrase_id,
                           const RecipientFiles& files);

/// Throws an InputError unless a key of `set` can be cut into that many shares.
void require_shareable(const ParameterSet& set, std::size_t shares);

/// Where share `number` of `count` starts, and so where the one before it ends. Shares are whole leaves of
/// the top tree, so that no lower tree is ever signed at two sites.
std::uint64_t share_boundary(const ParameterSet& set, std::size_t number, std::size_t count);

/// The level of a cache of that many `nodes`; the tree's height for 0, which is none. By default it is the
/// set's, or the largest below that whose shares fit in a record. Throws an InputError for a size that cannot
/// be.
unsigned choose_cache_level(const ParameterSet& set, std::optional<std::uint64_t> nodes,
                            const Owners& owners);

/// About how many bytes one copy's sealed state has.
std::size_t sealed_bytes(const ParameterSet& set, unsigned cache_level, const Recipients& recipients);

}  // namespace hashgrove
