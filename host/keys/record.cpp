#include "host/keys/record.hpp"

#include "hashgrove/limits.hpp"
#include "host/base/json_message.hpp"
#include "host/base/text.hpp"
#include "host/base/version.hpp"
#include "host/keys/envelope.hpp"
#include "host/keys/public_key_info.hpp"

namespace hashgrove {

namespace {

/// `Copy` is a record or a share.
template <class Copy>
void require_sound_copy(const Copy& copy, std::uint32_t quorum) {
  if (std::cmp_greater(copy.recipients_size(), limits::recipients))
    throw InputError("it has more than " + counted(limits::recipients, "recipient"));
  require_sound_envelope(as_bytes(copy.sealed()));
  if (quorum == 1 || std::cmp_greater(quorum, copy.recipients_size()) ||
      copy.fragments_size() != (quorum == 0 ? 0 : copy.recipients_size()))
    throw InputError("its quorum does not fit its recipients and their fragments");
  for (const v1::Fragment& fragment : copy.fragments()) require_sound_envelope(as_bytes(fragment.sealed()));
}

template <class Copy>
void add_to_checksum(Sha256Hasher& hasher, const Copy& copy, bool is_format_2) {
  hasher.add_field(copy.recipients_size());
  for (const std::string& fingerprint : copy.recipients()) hasher.add_field(fingerprint);
  hasher.add_field(copy.first_index()).add_field(copy.end_index()).add_field(copy.sealed());
  if (is_format_2) hasher.add_field(copy.fragments_size());
  for (const v1::Fragment& fragment : copy.fragments())
    hasher.add_field(fragment.sha256()).add_field(fragment.sealed());
}

void require_sound_shares(const v1::KeyRecord& record) {
  if (std::cmp_greater(record.shares_size(), limits::shares))
    throw InputError("it has more than " + counted(limits::shares, "share"));
  std::uint64_t end = record.first_index();
  bool tiled = record.sealed().empty() && record.fragments().empty();
  for (const v1::Share& share : record.shares()) {
    require_sound_copy(share, record.quorum());
    tiled = tiled && share.first_index() == end && share.end_index() > end;
    end = share.end_index();
  }
  if (!tiled || end != record.end_index())
    throw InputError("its shares do not divide its indices among them");
}

}  // namespace

std::string checksum_of(const v1::KeyRecord& record) {
  const bool is_format_2 = record.format() > first_format;
  Sha256Hasher hasher;
  hasher.add_field(record.format());
  if (is_format_2)
    hasher.add_field(record.quorum())
        .add_field(record.spent_below())
        .add_field(record.foreign_trees() ? 1 : 0);
  for (const std::string* text : {&record.id(), &record.params(), &record.public_key(), &record.check(),
                                  &record.backend(), &record.check_backend(), &record.generator()})
    hasher.add_field(*text);
  hasher.add_field(std::to_string(record.create_time().seconds()));
  hasher.add_field(std::to_string(record.create_time().nanos()));
  add_to_checksum(hasher, record, is_format_2);
  for (const v1::Share& share : record.shares()) add_to_checksum(hasher, share, is_format_2);
  return to_hex(hasher.finish());
}

std::uint32_t format_for(const v1::KeyRecord& record) {
  return record.quorum() > 0 || record.spent_below() > 0 || record.foreign_trees() ? record_format
                                                                                   : first_format;
}

void require_sound_record(const v1::KeyRecord& record) {
  if (record.checksum() != checksum_of(record)) {
    throw InputError("it is damaged: its checksum does not match its contents; restore it from a backup");
  }
  if (record.format() != format_for(record))
    throw InputError("its format does not fit its quorum or its other fields");
  if (record.id().size() > limits::id_bytes)
    throw InputError("its id is longer than " + counted(limits::id_bytes, "byte"));
  const ParameterSet set = find_parameter_set(record.params());
  if (!set.fits(as_bytes(record.public_key()))) throw InputError("its public key is not one of " + set.name);
  if (record.shares().empty()) {
    require_sound_copy(record, record.quorum());
  } else {
    require_sound_shares(record);
  }
}

void set_only_copy(v1::KeyRecord& record, v1::Share copy) {
  record.clear_shares();
  record.set_first_index(copy.first_index());
  record.set_end_index(copy.end_index());
  *record.mutable_recipients() = std::move(*copy.mutable_recipients());
  *record.mutable_fragments() = std::move(*copy.mutable_fragments());
  record.set_sealed(std::move(*copy.mutable_sealed()));
}

v1::KeyRecord share_record(const v1::KeyRecord& key, int number) {
  v1::KeyRecord record = key;
  set_only_copy(record, key.shares(number));
  record.set_checksum(checksum_of(record));
  return record;
}

std::string share_folder_name(int number) { return "share-" + std::to_string(number + 1); }

v1::KeyRecord parse_record(ByteView saved) {
  v1::KeyRecord record;
  parse_stored_json(saved, "key record", record_format, record);
  require_sound_record(record);
  return record;
}

bool looks_like_a_record(ByteView saved) {
  const auto plain = plain_text<SecretBytes>(saved);
  const std::string_view text = trimmed(as_text(plain));
  return text.starts_with('{') && (text.find(R"("kty")") == std::string_view::npos ||
                                   text.find(R"("sealed")") != std::string_view::npos);
}

v1::KeyRecord read_record(const Path& path) {
  if (path.extension() == ".jsonl") {
    throw InputError(shown(path) + " is a part of a packed batch, not one key", Code::id_needed);
  }
  return parse_record_of(path, read_file(path, limits::record_bytes));
}

v1::KeyRecord parse_record_of(const Path& path, ByteView saved) {
  try {
    return parse_record(saved);
  } catch (const InputError& error) {
    throw InputError("cannot use " + shown(path) + ": " + error.what(), error);
  }
}

KeyInfo info_of(const v1::KeyRecord& record) {
  return {record.id(), record.params(), to_bytes(as_bytes(record.public_key()))};
}

std::string public_key_pem(const v1::KeyRecord& record) {
  return public_key_pem(find_parameter_set(record.params()), as_bytes(record.public_key()));
}

}  // namespace hashgrove
