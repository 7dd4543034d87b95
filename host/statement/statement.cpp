#include "host/statement/statement.hpp"

#include <algorithm>

#include "host/base/json_message.hpp"
#include "host/base/text.hpp"
#include "host/base/version.hpp"
#include "host/keys/record.hpp"
#include "host/statement/merkle.hpp"

namespace hashgrove {
namespace {

using Texts = google::protobuf::RepeatedPtrField<std::string>;

constexpr std::string_view statement_kind = "hashgrove statement";

void add_sorted(Texts& texts, const std::string& text) {
  if (text.empty() || std::ranges::count(texts, text) > 0) return;
  *texts.Add() = text;
  std::ranges::sort(texts);
}

/// Takes in keys that all have `recipients`, and were made from `first` to `last`.
void widen(v1::KeyFacts& facts, const Texts& recipients, std::int64_t first, std::int64_t last) {
  const bool is_first = facts.params().empty();
  if (is_first || first < facts.first_time().seconds()) facts.mutable_first_time()->set_seconds(first);
  if (is_first || last > facts.last_time().seconds()) facts.mutable_last_time()->set_seconds(last);
  if (is_first) *facts.mutable_recipients() = recipients;
  if (std::ranges::equal(facts.recipients(), recipients)) return;
  facts.set_has_other_recipients(true);
  Texts common;
  for (const std::string& fingerprint : recipients) {
    if (std::ranges::count(facts.recipients(), fingerprint) > 0) *common.Add() = fingerprint;
  }
  facts.mutable_recipients()->Swap(&common);
}

/// In one call of the hash, since a leaf may cost only 1% of making the lightest key.
template <class Key>
Digest hash_leaf(const Key& key, std::string_view public_key_in_hex, const Texts& share_checksums) {
  std::string fields(1, '\0');
  fields.reserve(512);
  for (const std::string_view text :
       {std::string_view(key.id()), std::string_view(key.params()), public_key_in_hex})
    append_field(fields, text);
  append_field(fields, std::to_string(key.recipients_size()));
  for (const std::string& fingerprint : key.recipients()) append_field(fields, fingerprint);
  append_field(fields, key.checksum());
  for (const std::string& checksum : share_checksums) append_field(fields, checksum);
  return sha256(as_bytes(fields));
}

}  // namespace

v1::StatedKey stated_key(const v1::KeyRecord& record) {
  v1::StatedKey key;
  key.set_id(record.id());
  key.set_params(record.params());
  key.set_public_key(to_hex(as_bytes(record.public_key())));
  *key.mutable_recipients() = record.recipients();
  key.set_checksum(record.checksum());
  for (int share = 0; share < record.shares_size(); ++share)
    key.add_share_checksums(share_record(record, share).checksum());
  return key;
}

Digest leaf_of(const v1::StatedKey& key) { return hash_leaf(key, key.public_key(), key.share_checksums()); }

Digest leaf_of(const v1::KeyRecord& record) {
  return record.shares().empty() ? hash_leaf(record, to_hex(as_bytes(record.public_key())), {})
                                 : leaf_of(stated_key(record));
}

void StatedKeys::add(const v1::KeyRecord& record) {
  leaves.push_back(leaf_of(record));
  if (listed.size() < most_keys_listed) listed.push_back(stated_key(record));
  add_facts(facts, record);
}

void add_facts(v1::KeyFacts& facts, const v1::KeyRecord& record) {
  widen(facts, record.recipients(), record.create_time().seconds(), record.create_time().seconds());
  facts.set_quorum(record.quorum());
  add_sorted(*facts.mutable_params(), record.params());
  add_sorted(*facts.mutable_checks(), record.check());
  add_sorted(*facts.mutable_backends(), record.backend());
  add_sorted(*facts.mutable_check_backends(), record.check_backend());
  add_sorted(*facts.mutable_generators(), record.generator());
}

void merge_facts(v1::KeyFacts& facts, const v1::KeyFacts& more) {
  if (more.params().empty()) return;
  widen(facts, more.recipients(), more.first_time().seconds(), more.last_time().seconds());
  facts.set_has_other_recipients(facts.has_other_recipients() || more.has_other_recipients());
  facts.set_quorum(more.quorum());
  for (const auto& [all, added] : {std::pair(facts.mutable_params(), &more.params()),
                                   {facts.mutable_checks(), &more.checks()},
                                   {facts.mutable_backends(), &more.backends()},
                                   {facts.mutable_check_backends(), &more.check_backends()},
                                   {facts.mutable_generators(), &more.generators()}}) {
    for (const std::string& text : *added) add_sorted(*all, text);
  }
}

Bytes sign_statement(v1::Statement heading, const StatedKeys& keys, const SignContent& sign) {
  heading.set_format(statement_format);
  heading.set_kind(statement_kind);
  heading.set_count(keys.leaves.size());
  heading.set_root(to_hex(merkle_root(keys.leaves)));
  *heading.mutable_facts() = keys.facts;
  heading.set_generator(program_version());
  heading.mutable_sign_time()->set_seconds(std::time(nullptr));
  if (keys.leaves.size() <= most_keys_listed)
    heading.mutable_keys()->Assign(keys.listed.begin(), keys.listed.end());
  return sign(to_indented_json(heading));
}

SignedStatement SignedStatement::parse(ByteView saved) {
  SignedStatement statement{read_signed(saved), {}};
  parse_stored_json(as_bytes(statement.content), "statement", statement_format, statement.says);
  if (statement.says.kind() != statement_kind || statement.says.count() == 0)
    throw InputError("it is signed, but is not a statement");
  return statement;
}

bool SignedStatement::has_leaves(std::span<const Digest> leaves) const {
  return leaves.size() == says.count() && to_hex(merkle_root(leaves)) == says.root();
}

v1::Proof make_proof(v1::StatedKey key, std::uint64_t position, std::span<const Digest> path,
                     ByteView statement) {
  v1::Proof proof;
  proof.set_format(statement_format);
  *proof.mutable_key() = std::move(key);
  proof.set_position(position);
  for (const Digest& node : path) proof.add_path(to_hex(node));
  proof.set_statement(as_text(statement));
  return proof;
}

SignedStatement verify_proof(const v1::Proof& proof) {
  SignedStatement statement = SignedStatement::parse(as_bytes(proof.statement()));
  std::vector<Digest> path;
  for (const std::string& hex : proof.path()) {
    const Bytes node = from_hex(hex).value_or(Bytes());
    if (node.size() != sizeof(Digest)) throw InputError("its path is damaged");
    std::ranges::copy(node, path.emplace_back().begin());
  }
  const std::optional<Digest> root =
      root_from_path(leaf_of(proof.key()), proof.position(), statement.says.count(), path);
  if (!root || to_hex(*root) != statement.says.root())
    throw InputError("its key does not lead to the root that the maker signed, so it was changed");
  return statement;
}

bool is_stated(const v1::KeyRecord& record, const v1::StatedKey& key) {
  return record.checksum() == key.checksum() ||
         std::ranges::count(key.share_checksums(), record.checksum()) > 0;
}

}  // namespace hashgrove
