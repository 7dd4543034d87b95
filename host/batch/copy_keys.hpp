// Writing the keys of a KeySource into another folder, as unpack, reseal and hand-over do.
#pragma once

#include "host/batch/key_source.hpp"

namespace hashgrove {

inline constexpr const char* unpack_command = "unpack";

struct CopyOrder {
  /// It owns the copy of a batch, so that `keygen` can never fill that one's gaps with second keys.
  std::string command;
  /// What the copy of a batch is to say, if that is not what the original does.
  std::function<BatchDescription(const BatchDescription& original)> describe{};
  /// The record to write for a key, if that is not the original. An InputError says what is wrong with "it".
  std::function<v1::KeyRecord(const v1::KeyRecord&, const Path& file)> transform{};
  decltype(CopyComparison::same) same = [](const v1::KeyRecord& found, const v1::KeyRecord& wanted) {
    return found.checksum() == wanted.checksum();
  };
  /// If given, the source signs no more, through this ledger or any other.
  std::optional<Path> ledger_to_leave{};
  /// For transformed records, which the old statement does not cover: who signs their own, and what that
  /// starts with.
  SignContent sign{};
  std::function<v1::Statement()> heading{};
};

struct Copied : Stored {
  std::uint64_t unvouched = 0;  // see HandOver
  bool is_batch = false;
};

/// Throws an InputError if `to` is the source itself, or holds a batch that `command` could not add these
/// keys to. It writes nothing, and needs no secret.
void require_copyable_into(const KeySource& source, const Path& to, const std::string& command);

/// A whole batch becomes a batch again, and each key's markers go with it. So do its statement, or single
/// keys' proofs. No file is replaced: `earlier` counts the keys that were there already. Another key in the
/// way is a finding of `unpack`, and ends the others with an InputError.
Copied copy_keys(const KeySource& source, const Path& to, const CopyOrder& order, const Events& events);

}  // namespace hashgrove
