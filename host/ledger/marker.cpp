#include "host/ledger/marker.hpp"

#include <google/protobuf/util/time_util.h>
#include <unistd.h>

#include <array>
#include <ctime>
#include <format>
#include <nlohmann/json.hpp>

#include "host/batch/ids.hpp"
#include "host/limits.hpp"
#include "host/util/host_name.hpp"
#include "host/util/json_line.hpp"
#include "host/util/openssl.hpp"
#include "host/util/text.hpp"

namespace hashgrove {
namespace {

std::string full_path(const Path& path) {
  std::error_code unknown;
  return weakly_canonical(absolute(path, unknown), unknown);
}

/// A disk that fails must not hide a marker.
bool marker_exists(const Path& path) {
  std::error_code error;
  const std::filesystem::file_status status = symlink_status(path, error);
  if (!status_known(status)) throw_file_error(error.value(), "look for", path);
  return exists(status);
}

/// Empty if it cannot be read.
Bytes marker_text(const Path& path) {
  std::error_code unknown;
  try {
    return is_regular_file(path, unknown) ? plain_text<Bytes>(read_file(path, limits::key_file_bytes))
                                          : Bytes();
  } catch (const InputError&) {
    return {};
  }
}

std::string word_for(Marker::Kind kind) {
  constexpr std::array words = {"activated", "exported", "unvouched"};
  return words.at(static_cast<std::size_t>(kind));
}

// The digest makes it this key's, whatever the file is called. The id keeps it with ID.key in listings and
// globs.
std::string marker_name(const v1::KeyRecord& key, Marker::Kind kind) {
  const Digest digest = sha256(as_bytes(std::to_string(key.first_index()) + " " + key.public_key()));
  const std::string id = what_is_wrong_with_id(key.id()).empty() ? key.id() : "key";
  return id + "." + to_hex(ByteView(digest).first(8)) + "." + word_for(kind);
}

}  // namespace

Marker::Marker(const Path& key_file, const v1::KeyRecord& key, Kind kind) : kind_(kind) {
  std::error_code unknown;
  const Path file = canonical(key_file, unknown);
  if (unknown || !is_regular_file(file, unknown)) return;
  first_path_ = file.parent_path() / marker_name(key, kind);

  // People tidy up, so a few missing numbers do not end the search.
  constexpr unsigned longest_gap = 16;
  for (unsigned number = 1; number <= number_ + longest_gap; ++number) {
    if (marker_exists(path_of(number))) number_ = number;
  }
  if (exists()) read();
}

Path Marker::path_of(unsigned number) const {
  return first_path_.native() + (number == 1 ? "" : "-" + std::to_string(number));
}

void Marker::read() {
  const nlohmann::json fields = nlohmann::json::parse(as_text(marker_text(path_of(number_))), nullptr, false);
  const auto text = [&](const char* name) {
    return fields.contains(name) && fields.at(name).is_string() ? fields.at(name).get<std::string>() : "";
  };
  ledger_id_ = text("ledger_id");
  ledger_path_ = text("ledger");
  host_ = text("host");
  time_ = text("time");
  index_ = text("next_index");
}

std::string Marker::says() const {
  if (kind_ == Kind::unvouched)
    return "it was resealed from a copy whose markers were not at hand (as " + shown(path_of(number_)) +
           " says)";
  const std::string how = ledger_id_.empty()
                              ? " through an unknown ledger"
                              : printable(std::format(" at index {} through the ledger '{}' on {} at {}",
                                                      index_, ledger_path_, host_, time_));
  return "it was " + word_for(kind_) + how + " (as " + shown(path_of(number_)) + " says)";
}

bool Marker::names_a_ledger_at(const Path& path) const {
  return host_ == host_name() && ledger_path_ == full_path(path);
}

std::optional<Path> Marker::leave_next(const Ledger& ledger, std::uint64_t next_index) const {
  using google::protobuf::util::TimeUtil;
  if (!is_possible()) throw InputError("it is not a file in a folder");
  const std::string line =
      json_line({{"ledger", full_path(ledger.path())},
                 {"host", host_name()},
                 {"time", TimeUtil::ToString(TimeUtil::TimeTToTimestamp(std::time(nullptr)))},
                 {"next_index", std::to_string(next_index)},
                 {"ledger_id", ledger.id()}});
  const Path path = path_of(number_ + 1);
  const bool is_ours =
      Folder::open(path.parent_path()).publish(path.filename(), as_bytes(line + "\n"), public_file_mode);
  return is_ours ? std::optional(path) : std::nullopt;
}

void Marker::leave_unvouched(const Path& folder, const v1::KeyRecord& key) {
  std::ignore =
      Folder::create(folder).publish(marker_name(key, Kind::unvouched), as_bytes("{}\n"), public_file_mode);
}

void Marker::copy_to(const Path& folder) const {
  for (unsigned number = 1; number <= number_; ++number) {
    const Path path = path_of(number);
    // One that is there already was copied before, or left by a later use of the new copy.
    if (marker_exists(path))
      std::ignore = Folder::create(folder).publish(path.filename(), marker_text(path), public_file_mode);
  }
}

}  // namespace hashgrove
