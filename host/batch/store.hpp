// Publishing keys in a batch folder. Linking ID.key is the commit, and ID.pub is derived from the record
// that won, so any number of processes may do this at once, and die at any point.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "hashgrove/v1/key.pb.h"
#include "host/storage/files.hpp"

namespace hashgrove {

/// Keys are synced in groups of this many. Each keeps two files open; one with shares keeps four, in groups
/// of half the size. So eight threads that store at once stay below the usual limit of 1,024.
inline constexpr std::size_t keys_per_sync = 48;
inline constexpr std::ptrdiff_t most_storing_threads = 8;

/// What a store did with the keys that it was given.
struct Stored {
  std::uint64_t made = 0;     // they are published, durably
  std::uint64_t earlier = 0;  // their ids already had keys, so they were dropped unseen

  Stored& operator+=(const Stored& more) {
    made += more.made;
    earlier += more.earlier;
    return *this;
  }
};

/// Hears of a key once it is durable. For a packed key, the record has only its id, params and public_key.
using KeyListener = std::function<void(const v1::KeyRecord&)>;

/// Returns the records that were published, durably. The others' ids already had a key, and they are
/// dropped without ever having been visible. Thread-safe.
std::vector<const v1::KeyRecord*> store_keys(const Folder& folder, std::span<const v1::KeyRecord> records);

/// The same, for a caller that only counts them. `published` may be empty.
Stored store_unpacked(const Folder& folder, std::span<const v1::KeyRecord> records,
                      const KeyListener& published);

/// Writes each share's files for a record that is in the folder, where they are missing. Call it only
/// while the key has no ID.pub: a share that has gone to its site must not come back without its marker.
/// Returns how many records it wrote.
unsigned restore_shares(const Folder& folder, const v1::KeyRecord& record);

/// Writes the ID.pub of a record that is in the folder, unless there is one.
void restore_public_key(const Folder& folder, const v1::KeyRecord& record);

}  // namespace hashgrove
