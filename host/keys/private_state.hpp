// Sealing and opening a PrivateState. Protobuf does not wipe its strings, so the seed never enters a
// message: it is the first field of the encoding, and is put on and taken off here.
#pragma once

#include "host/keys/opener.hpp"
#include "host/keys/owners.hpp"

namespace hashgrove {

/// A whole key or one share of it, with the range that `rest` has. `rest` has every field but the seed.
v1::Share seal_copy(ByteView seed, const v1::PrivateState& rest, const Recipients& recipients);
/// Makes those the record's copies, one for each of the `owners`, and completes it with its checksum.
void set_copies(v1::KeyRecord& record, std::vector<v1::Share> copies, const Owners& owners);

struct OpenedKey {
  SecretBytes seed;
  v1::PrivateState rest;
};

/// The text of the PassphraseId that opens a sound record, or its first share. Empty if there is none.
std::string passphrase_id_of(const v1::KeyRecord& record);

/// Opens a parsed record, and makes sure that its inside agrees with its outside. An InputError says
/// what is wrong with "it".
OpenedKey open_key(const v1::KeyRecord& record, const Opener& opener);

/// The part of open_key that comes after the envelope.
OpenedKey parse_private_state(ByteView encoded, const v1::KeyRecord& record);

}  // namespace hashgrove
