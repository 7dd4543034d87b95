#include "host/keys/quorum.hpp"

#include <algorithm>

#include "host/base/text.hpp"
#include "host/keys/envelope.hpp"
#include "host/keys/secret_sharing.hpp"

namespace hashgrove {
namespace {

constexpr std::size_t quorum_secret_bytes = 32;
constexpr std::string_view quorum_secret_id = "hashgrove-quorum";

/// `Key` is a record or a private state, and `Copy` a record or a share.
template <class Key, class Copy>
Digest purpose_of_fragment(const Key& key, const Copy& copy, unsigned quorum, int place) {
  Sha256Hasher hasher;
  hasher.add_field(quorum_secret_id).add_field(key.id()).add_field(key.params()).add_field(key.public_key());
  hasher.add_field(copy.first_index()).add_field(copy.end_index()).add_field(quorum).add_field(place + 1);
  for (const std::string& fingerprint : copy.recipients()) hasher.add_field(fingerprint);
  return hasher.finish();
}

SecretPoint point_at(std::size_t place, ByteView value) {
  return {static_cast<std::uint8_t>(place + 1), value.first(quorum_secret_bytes)};
}

}  // namespace

void seal_for_quorum(std::initializer_list<ByteView> parts, const v1::PrivateState& state,
                     const Recipients& recipients, v1::Share& copy) {
  const StackWiper wiper;
  const unsigned quorum = recipients.quorum();
  SecretBytes secret(quorum_secret_bytes);
  fill_with_secret_random(secret);
  const SecretBytes values = split_secret(secret, quorum, static_cast<unsigned>(recipients.all().size()));
  std::vector<SecretPoint> points;
  for (const Recipient& officer : recipients.all()) {
    const Digest purpose = purpose_of_fragment(state, copy, quorum, copy.fragments_size());
    const ByteView value =
        points.emplace_back(point_at(points.size(), ByteView(values).subspan(points.size() * secret.size())))
            .y;
    v1::Fragment& fragment = *copy.add_fragments();
    fragment.set_sha256(to_hex(Sha256Hasher().add(value).add(purpose).finish()));
    fragment.set_sealed(as_text(seal({value, purpose}, {&officer, 1})));
  }
  copy.set_sealed(as_text(seal(parts, {secret, quorum_secret_id})));

  // After sealing, so that it covers what was sealed. If every run of neighbours gives the secret, all points
  // lie on one polynomial, and so any quorum gives it.
  for (std::size_t first = 0; first + quorum <= points.size(); ++first) {
    const SecretBytes again = combine_secret(std::span(points).subspan(first, quorum));
    if (CRYPTO_memcmp(again.data(), secret.data(), secret.size()) != 0) {
      throw MismatchError(
          "the fragments of " + in_quotes(state.id()) +
          " do not give their secret back, so it was not released. Have this machine's memory tested");
    }
  }
}

SecretBytes open_fragment(const v1::KeyRecord& copy, int place, ByteView envelope, const Identity& identity) {
  const StackWiper wiper;
  SecretBytes contents = unseal(envelope, identity);
  const Digest purpose = purpose_of_fragment(copy, copy, copy.quorum(), place);
  if (contents.size() != quorum_secret_bytes + purpose.size() ||
      to_hex(sha256(contents)) != copy.fragments(place).sha256())
    throw InputError("it does not have the digest that the key's record gives");
  if (!std::ranges::equal(ByteView(contents).subspan(quorum_secret_bytes), purpose))
    throw InputError("it belongs to another key than the record says, so the record was altered");
  return contents;
}

SecretBytes unseal_with_fragments(const v1::KeyRecord& copy, const std::map<int, SecretBytes>& opened) {
  const StackWiper wiper;
  std::vector<SecretPoint> points;
  points.reserve(opened.size());
  for (const auto& [place, contents] : opened)
    points.push_back(point_at(static_cast<std::size_t>(place), contents));
  return unseal(as_bytes(copy.sealed()), {combine_secret(points), quorum_secret_id});
}

}  // namespace hashgrove
