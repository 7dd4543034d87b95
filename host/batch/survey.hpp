// What a batch folder holds, id by id.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "hashgrove/v1/key.pb.h"
#include "host/batch/description.hpp"

namespace hashgrove {

enum class KeyState : std::uint8_t {
  good,
  missing,             // never made
  taken_away,          // ID.pub has outlived ID.key, so the id must not get a second key
  damaged,             // ID.key is not a sound record
  foreign,             // a sound record, but not this batch's key for that id
  public_key_missing,  // the record is good, and ID.pub can be derived from it
  public_key_wrong,    // the record is good, and ID.pub is not its public key
  share_wrong,         // the record is good, and a file in a share's folder is not derived from it
};

/// As --json spells it.
std::string name_of(KeyState state);

struct SurveyedKey {
  std::string id;
  std::optional<std::uint32_t> index;  // in the batch's ids; empty for a .key file that is not one of them
  KeyState state;
  std::string problem{};                  // a sentence for people, unless the state is good
  std::optional<v1::KeyRecord> record{};  // if it is good
  unsigned shares_restored = 0;           // by a BatchRun
};

/// Empty if the record is the kind of key that `batch` has for `id`.
std::string why_foreign(const v1::KeyRecord& record, const std::string& id, const v1::Batch& batch);

/// Whether the file at `path` is the record's ID.pub, however it has been saved since.
bool holds_public_key(const Path& path, const v1::KeyRecord& record);

/// Visits every id in order, and then any other .key file. It needs no secret and writes nothing.
/// A record that this user may not read ends it with an InputError.
void survey(const Folder& folder, const BatchDescription& description,
            const std::function<void(const SurveyedKey&)>& visit);

}  // namespace hashgrove
