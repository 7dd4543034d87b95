// Keys that open only for several of their recipients together.
//
// The private state is sealed under a random secret, which is split so that any `quorum` fragments give it
// back. Each fragment is sealed to one recipient, who is then called an officer. It comes with a digest of
// the key that it belongs to, so that an officer cannot be led to pass on the fragment of another key than
// the one they were shown.
#pragma once

#include "hashgrove/v1/key.pb.h"
#include "host/keys/identity.hpp"

namespace hashgrove {

/// Sets the `sealed` and the `fragments` of a copy that has its range and its recipients. `state` describes
/// the key, and `parts` are its encoding.
void seal_for_quorum(std::initializer_list<ByteView> parts, const v1::PrivateState& state,
                     const Recipients& recipients, v1::Share& copy);

/// What the fragment of the recipient at that `place` holds. `envelope` is the record's own for it, or one in
/// which it was passed on. An InputError about "it" unless it opens, and is that very fragment of that very
/// key.
SecretBytes open_fragment(const v1::KeyRecord& copy, int place, ByteView envelope, const Identity& identity);

/// `opened` has a quorum of those, by their places.
SecretBytes unseal_with_fragments(const v1::KeyRecord& copy, const std::map<int, SecretBytes>& opened);

}  // namespace hashgrove
