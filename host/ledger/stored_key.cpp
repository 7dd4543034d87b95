#include "host/ledger/stored_key.hpp"

#include "host/base/text.hpp"
#include "host/keys/private_state.hpp"
#include "host/keys/record.hpp"

namespace hashgrove {

StoredKey::StoredKey(const Path& path) : StoredKey(path, read_record(path)) {}

StoredKey::StoredKey(Path path, v1::KeyRecord record)
    : path_(std::move(path)), record_(std::move(record)), set_(find_parameter_set(record_.params())) {}

SigningKey StoredKey::open(const Opener& opener) const {
  try {
    OpenedKey key = open_key(record_, opener);
    const v1::TreeCache& cache = key.rest.cache();
    return {{set_, to_bytes(as_bytes(record_.public_key()))},
            std::move(key.seed),
            cache.level(),
            to_bytes(as_bytes(cache.nodes()))};
  } catch (const InputError& error) {
    refuse("use", error.what(), error.code, error.fields);
  }
}

std::optional<MarkerNote> StoredKey::record_in_part() const {
  const NumberedFiles records = is_in_part() ? records_of_part(full_path(path_)) : NumberedFiles();
  for (unsigned number = 1; number <= records.latest(); ++number) {
    MarkerNote note = MarkerNote::parse(records.text_of(number).value_or(""));
    // One that is lost or damaged may have named any key.
    if (!note.ids.empty() && std::ranges::count(note.ids, record_.id()) == 0) continue;
    if (note.cause.empty())
      note.cause = "it has been copied out of its part" + (note.to.empty() ? "" : " to '" + note.to + "'");
    note.cause = printable(note.cause) + " (as " + shown(records.path_of(number)) + " says)";
    return note;
  }
  return std::nullopt;
}

void record_use_in_part(std::span<const StoredKey* const> keys) {
  if (keys.empty() || !keys[0]->is_in_part()) return;
  try {
    while (true) {
      const NumberedFiles records = records_of_part(full_path(keys[0]->path()));
      MarkerNote note{.cause = "it has been used inside its part"};
      for (const StoredKey* key : keys) {
        if (!key->record_in_part()) note.ids.push_back(key->record().id());
      }
      if (note.ids.empty() || records.add(note.text())) return;
    }
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a read-only folder gives no unused copy
  }
}

void StoredKey::refuse(const std::string& verb, const std::string& cause, Code code, Fields fields) const {
  fields.emplace("id", record_.id());
  throw InputError("cannot " + verb + " " + name() + ": " + cause, code, std::move(fields));
}

}  // namespace hashgrove
