// Reading key records.
#pragma once

#include "hashgrove/v1/key.pb.h"
#include "host/base/files.hpp"

namespace hashgrove {

/// What record.checksum() must be. It covers values, not their JSON spelling: see docs/key-format.md.
std::string checksum_of(const v1::KeyRecord& record);

/// The earliest that has all of its fields.
std::uint32_t format_for(const v1::KeyRecord& record);

/// Passes only an undamaged record of a known set, in a sound envelope; otherwise the InputError says
/// what is wrong with "it".
void require_sound_record(const v1::KeyRecord& record);

/// Gives the record that range, those recipients and that sealed state. It leaves the checksum alone.
void set_only_copy(v1::KeyRecord& record, v1::Share copy);
/// The record that one site gets. `number` counts the key's shares from 0.
v1::KeyRecord share_record(const v1::KeyRecord& key, int number);
/// Where a batch keeps those.
std::string share_folder_name(int number);

/// Returns only a sound record of a known format.
v1::KeyRecord parse_record(ByteView saved);
/// The same, with the path in any error.
v1::KeyRecord parse_record_of(const Path& path, ByteView saved);

/// Whether it is meant for one, sound or not: JSON, and no JSON Web Key.
bool looks_like_a_record(ByteView saved);

/// As parse_record, with the path in any error.
v1::KeyRecord read_record(const Path& path);

KeyInfo info_of(const v1::KeyRecord& record);

/// The contents of ID.pub.
std::string public_key_pem(const v1::KeyRecord& record);

}  // namespace hashgrove
