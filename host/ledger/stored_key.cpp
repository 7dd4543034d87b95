#include "host/ledger/stored_key.hpp"

#include <google/protobuf/util/time_util.h>
#include <unistd.h>

#include <array>
#include <ctime>
#include <format>

#include "host/batch/ids.hpp"
#include "host/limits.hpp"
#include "host/sealing/private_state.hpp"
#include "host/storage/record.hpp"
#include "host/util/text.hpp"
#include "kernels/errors.hpp"

namespace hashgrove {
namespace {

std::string word_for(Marker marker) { return marker == Marker::activated ? "activated" : "exported"; }

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace

StoredKey::StoredKey(Path path)
    : path_(std::move(path)), record_(read_record(path_)), set_(find_parameter_set(record_.params())) {}

SigningKey StoredKey::open(const Identity& identity) const {
  try {
    OpenedKey key = open_key(record_, identity);
    const v1::TreeCache& cache = key.rest.cache();
    return {{set_, to_bytes(as_bytes(record_.public_key()))},
            std::move(key.seed),
            cache.level(),
            to_bytes(as_bytes(cache.nodes()))};
  } catch (const InputError& error) {
    refuse("use", error.what());
  }
}

// The digest makes it this key's, whatever the file is called. The id keeps it with ID.key in listings and
// globs.
Path StoredKey::marker_path(Marker marker) const {
  std::error_code unknown;
  const Path file = canonical(path_, unknown);
  if (unknown || !is_regular_file(file, unknown)) return {};
  const Digest digest = sha256(as_bytes(std::to_string(record_.first_index()) + " " + record_.public_key()));
  const std::string id = what_is_wrong_with_id(record_.id()).empty() ? record_.id() : "key";
  return file.parent_path() / (id + "." + to_hex(ByteView(digest).first(8)) + "." + word_for(marker));
}

std::optional<std::string> StoredKey::marked(Marker marker) const {
  const Path path = marker_path(marker);
  std::error_code unknown;
  if (path.empty() || symlink_status(path, unknown).type() == std::filesystem::file_type::not_found)
    return std::nullopt;
  std::string says = "it was " + word_for(marker);
  try {
    // That it exists is what counts, so one that cannot be read counts too.
    const Bytes text =
        is_regular_file(path, unknown) ? plain_text<Bytes>(read_file(path, limits::marker_bytes)) : Bytes();
    if (const std::string_view line = trimmed(as_text(text)); line.starts_with(word_for(marker)))
      says = "it was " + printable(line);
  } catch (const InputError&) {
    says += " somewhere";
  }
  return says + " (as " + shown(path) + " says)";
}

bool StoredKey::mark(Marker marker, const Path& ledger) const {
  using google::protobuf::util::TimeUtil;
  const Path path = marker_path(marker);
  if (path.empty()) throw InputError("it is not a file in a folder");
  const std::string line =
      std::format("{} through the ledger {} on {} at {}\n", word_for(marker), shown(absolute(ledger)),
                  printable(host_name()), TimeUtil::ToString(TimeUtil::TimeTToTimestamp(std::time(nullptr))));
  return !marked(marker) &&
         Folder::open(path.parent_path()).publish(path.filename(), as_bytes(line), public_file_mode);
}

void StoredKey::refuse(const std::string& verb, const std::string& cause) const {
  throw InputError("cannot " + verb + " " + shown(path_) + ": " + cause);
}

}  // namespace hashgrove
