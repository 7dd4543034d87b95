#include "host/ledger/marker.hpp"

#include <charconv>
#include <chrono>
#include <format>
#include <nlohmann/json.hpp>

#include "host/base/machine.hpp"
#include "host/base/openssl.hpp"
#include "host/base/text.hpp"
#include "host/base/version.hpp"
#include "host/keys/ids.hpp"

namespace hashgrove {
namespace {

std::string word_for(Marker::Kind kind) {
  constexpr std::array words = {"activated", "exported", "retired", "handed-over", "unvouched"};
  return words.at(static_cast<std::size_t>(kind));
}

}  // namespace

std::string key_digest(const v1::KeyRecord& key) {
  const Digest digest = sha256(as_bytes(std::to_string(key.first_index()) + " " + key.public_key()));
  return to_hex(ByteView(digest).first(8));
}

MarkerNote MarkerNote::parse(const std::string& text) {
  const nlohmann::json fields = nlohmann::json::parse(text, nullptr, false);
  try {
    MarkerNote note{.ledger_id = fields.value("ledger_id", ""),
                    .ledger = fields.value("ledger", ""),
                    .cause = fields.value("cause", ""),
                    .to = fields.value("to", ""),
                    .run = fields.value("run", ""),
                    .hand_overs = fields.value("hand_overs", 0U),
                    .ids = fields.value("ids", std::vector<std::string>()),
                    .format = fields.value("format", 1U),
                    .host = fields.value("host", ""),
                    .time = fields.value("time", "")};
    const std::string digits = fields.value("next_index", "");
    std::uint64_t index = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), index).ec == std::errc{})
      note.next_index = index;
    return note;
  } catch (const nlohmann::json::exception&) {
    return {};
  }
}

std::string MarkerNote::text() const {
  JsonFields fields = {{"format", marker_format}, {"host", host_name()}, {"time", utc_now()}};
  const auto add = [&](const char* name, const std::string& value) {
    if (!value.empty()) fields.emplace_back(name, value);
  };
  add("ledger", ledger);
  add("ledger_id", ledger_id);
  add("next_index", next_index ? std::to_string(*next_index) : "");
  add("cause", cause);
  add("to", to);
  add("run", run);
  if (hand_overs > 0) fields.emplace_back("hand_overs", hand_overs);
  if (!ids.empty()) fields.emplace_back("ids", ids);
  return json_line(fields) + "\n";
}

Marker::Marker(const Path& folder, const v1::KeyRecord& key, Kind kind) : kind_(kind) {
  if (folder.empty()) return;
  files_ = NumberedFiles(folder / (stem_for(key) + "." + word_for(kind)));
  for (unsigned each = 1; each <= number(); ++each) {
    latest_ = MarkerNote::parse(files_.text_of(each).value_or(""));
    highest_index_ = std::max(highest_index_, latest_.next_index.value_or(0));
    if (!latest_.to.empty() && latest_.host == host_name()) local_destinations_.emplace_back(latest_.to);
  }
}

Path Marker::folder_of_key(const Path& key_file) {
  std::error_code unknown;
  const Path file = canonical(key_file, unknown);
  return unknown || !is_regular_file(file, unknown) ? Path() : file.parent_path();
}

// The digest makes it this key's, whatever the file is called. The id keeps it with ID.key in listings and
// globs.
std::string Marker::stem_for(const v1::KeyRecord& key) {
  return (what_is_wrong_with_id(key.id()).empty() ? key.id() : "key") + "." + key_digest(key);
}

bool Marker::any_beside(const Path& folder, const v1::KeyRecord& key) {
  const std::string stem = folder / stem_for(key);
  return std::ranges::any_of(std::array{".activated", ".exported", ".retired", ".spent"},
                             [&](const char* ending) { return name_is_taken(stem + ending); });
}

std::string Marker::says() const {
  const MarkerNote& said = latest_;
  std::string what = kind_ == Kind::handed_over ? "it was handed over" : "it was " + word_for(kind_);
  if (kind_ == Kind::unvouched) {
    what = said.cause.empty() ? "it was made from a copy whose markers were not at hand" : said.cause;
  } else if (!said.time.empty()) {
    if (said.next_index) what += std::format(" at index {}", *said.next_index);
    if (!said.ledger.empty()) what += " through the ledger '" + said.ledger + "'";
    if (!said.to.empty()) what += " to '" + said.to + "'";
    what += std::format(" on {} at {}", said.host, said.time);
  }
  return printable(what) + " (as " + shown(path()) + " says)";
}

Path Marker::local_ledger() const { return latest_.host == host_name() ? latest_.ledger : ""; }

void Marker::copy_to(const Path& folder, const std::string& own_run) const {
  for (unsigned each = 1; each <= number(); ++each) {
    const std::optional<std::string> text = files_.text_of(each);
    const Path copy = folder / files_.path_of(each).filename();
    // One that is there already was copied before, or left by a later use of the new copy.
    if (text && MarkerNote::parse(*text).run != own_run && !name_is_taken(copy))
      std::ignore = Folder::create(folder).publish(copy.filename(), as_bytes(*text), public_file_mode);
  }
}

void Marker::leave_unvouched(const Path& folder, const v1::KeyRecord& key, const std::string& cause) {
  if (const Marker marker(folder, key, Kind::unvouched); !marker.exists())
    std::ignore = marker.leave_next({.cause = cause});
}

}  // namespace hashgrove
