// batch.json and ids.txt: the request that a folder answers.
#pragma once

#include "hashgrove/v1/batch.pb.h"
#include "host/batch/parts.hpp"
#include "host/keys/owners.hpp"

namespace hashgrove {

struct BatchDescription : KeyList {
  BatchDescription(KeyList key_list, v1::Batch stored)
      : KeyList(std::move(key_list)), batch(std::move(stored)), parts(*this, batch.part_sizes()) {}

  /// The sorted fingerprints of all who can open the key at `index`.
  [[nodiscard]] std::vector<std::string> recipients_of(std::uint32_t index) const;
  /// The same for the whole key alone, or for each of its shares.
  [[nodiscard]] std::vector<std::vector<std::string>> recipients_of_copies(std::uint32_t index) const;

  v1::Batch batch;
  Parts parts;
};

struct Packing {
  bool packed = false;
  std::optional<std::uint32_t> most_records{};  // in a part; by default the limit
};

/// `common` are the recipients that every key has. There may be none, if each has its own.
BatchDescription describe_batch(KeyList key_list, const Owners& common, Packing packing = {});

/// Makes it a batch that gets a statement by the maker of that fingerprint; or none, if that is empty.
void set_maker(v1::Batch& batch, const std::string& fingerprint);

bool holds_batch(const Folder& folder);
/// An InputError unless it does.
void require_batch(const Folder& folder);
/// An InputError unless the folder holds a batch.
bool is_packed_batch(const Folder& folder);

/// The batch.json of a folder that holds a batch. It needs no ids.txt, which a kill may have kept from it.
v1::Batch read_batch_file(const Folder& folder);

/// The text of the PassphraseId that the folder's batch was begun with, which is empty if it has none.
/// Nothing if there is no batch, or no such folder.
std::optional<std::string> passphrase_id_of_batch(const Path& folder);

/// Throws an InputError if the folder holds no batch, or a damaged description.
BatchDescription read_description(const Folder& folder);

/// If the folder's batch is packed as `wanted` is, but in parts of other sizes, `wanted` takes those. The
/// version that began it may have counted work differently.
void adopt_part_sizes(const Folder& folder, BatchDescription& wanted);

/// Throws an InputError, which names the difference, if the folder holds another batch or keys of none.
/// It writes nothing.
void require_claimable(const Folder& folder, const BatchDescription& wanted);

/// Makes the folder this batch's, unless another process has just made it another's. Returns its
/// batch.json, whose request id and batch id are those of the first claim.
v1::Batch claim(const Folder& folder, const BatchDescription& wanted);

/// Undoes the claim of a folder in which no key has been made, and none will be.
void release(const Folder& folder);

}  // namespace hashgrove
