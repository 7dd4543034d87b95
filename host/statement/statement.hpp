// What a maker says of keys, and proofs for single ones. docs/key-format.md specifies them.
//
// A statement stays small for any number of keys, since it signs only the root of a Merkle tree. Each leaf
// covers one record through the checksum that the record has anyway, so stating a key costs one short hash.
#pragma once

#include "hashgrove/v1/key.pb.h"
#include "hashgrove/v1/statement.pb.h"
#include "host/statement/maker.hpp"

namespace hashgrove {

/// A statement for up to so many keys also lists them, for people to read.
inline constexpr std::uint64_t most_keys_listed = 100;

v1::StatedKey stated_key(const v1::KeyRecord& record);
Digest leaf_of(const v1::StatedKey& key);
Digest leaf_of(const v1::KeyRecord& record);

/// Keys in the order of their leaves.
struct StatedKeys {
  void add(const v1::KeyRecord& record);

  std::vector<Digest> leaves;
  v1::KeyFacts facts;
  std::vector<v1::StatedKey> listed;  // the first most_keys_listed
};

/// Facts without `params` are those of no keys.
void add_facts(v1::KeyFacts& facts, const v1::KeyRecord& record);
void merge_facts(v1::KeyFacts& facts, const v1::KeyFacts& more);

/// `heading` has what the keys do not say: the batch's id and count, and any job or origin. Returns the
/// SignedData.
Bytes sign_statement(v1::Statement heading, const StatedKeys& keys, const SignContent& sign);

struct SignedStatement : SignedContent {
  /// An InputError about "it" unless it is a statement with a valid signature.
  static SignedStatement parse(ByteView saved);

  [[nodiscard]] bool has_leaves(std::span<const Digest> leaves) const;

  v1::Statement says;
};

v1::Proof make_proof(v1::StatedKey key, std::uint64_t position, std::span<const Digest> path,
                     ByteView statement);
/// The statement that covers the proof's key. An InputError about "it" if the proof does not show that.
SignedStatement verify_proof(const v1::Proof& proof);
/// Whether the record is that very key, or one of its shares.
bool is_stated(const v1::KeyRecord& record, const v1::StatedKey& key);

}  // namespace hashgrove
