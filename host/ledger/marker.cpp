#include "host/ledger/marker.hpp"

#include <google/protobuf/util/time_util.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <format>
#include <ranges>

#include "host/batch/ids.hpp"
#include "host/limits.hpp"
#include "host/util/openssl.hpp"
#include "host/util/text.hpp"

namespace hashgrove {
namespace {

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

constexpr std::string_view before_ledger_id = "; its id is ";

std::string ledger_phrase(const Path& path) {
  return " through the ledger " + shown(weakly_canonical(absolute(path))) + " on " + printable(host_name()) +
         " at ";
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

}  // namespace

Marker::Marker(const Path& key_file, const v1::KeyRecord& key, Kind kind)
    : word_(kind == Kind::activated ? "activated" : "exported") {
  std::error_code unknown;
  const Path file = canonical(key_file, unknown);
  if (unknown || !is_regular_file(file, unknown)) return;
  // The digest makes it this key's, whatever the file is called. The id keeps it with ID.key in listings and
  // globs.
  const Digest digest = sha256(as_bytes(std::to_string(key.first_index()) + " " + key.public_key()));
  const std::string id = what_is_wrong_with_id(key.id()).empty() ? key.id() : "key";
  path_ = file.parent_path() / (id + "." + to_hex(ByteView(digest).first(8)) + "." + word_);

  exists_ = symlink_status(path_, unknown).type() != std::filesystem::file_type::not_found;
  const Bytes text = exists_ ? marker_text(path_) : Bytes();
  for (const auto range : std::views::split(as_text(text), '\n')) {
    if (const std::string_view line = trimmed({range.begin(), range.end()}); line.starts_with(word_))
      lines_.emplace_back(line);
  }
}

std::string Marker::says() const {
  const std::string latest =
      lines_.empty() ? word_ : lines_.back().substr(0, lines_.back().rfind(before_ledger_id));
  return "it was " + printable(latest) + " (as " + shown(path_) + " says)";
}

bool Marker::ends_with(const Ledger& ledger) const {
  return !lines_.empty() && lines_.back().ends_with(ledger.id());
}

bool Marker::mentions(const Ledger& ledger) const {
  return std::ranges::any_of(lines_, [&](const std::string& line) { return line.ends_with(ledger.id()); });
}

bool Marker::ends_with_a_ledger_at(const Path& path) const {
  return !lines_.empty() && lines_.back().starts_with(word_ + ledger_phrase(path));
}

std::string Marker::line_for(const Ledger& ledger) const {
  using google::protobuf::util::TimeUtil;
  if (!is_possible()) throw InputError("it is not a file in a folder");
  return std::format("{}{}{}{}{}\n", word_, ledger_phrase(ledger.path()),
                     TimeUtil::ToString(TimeUtil::TimeTToTimestamp(std::time(nullptr))), before_ledger_id,
                     ledger.id());
}

bool Marker::create(const Ledger& ledger) const {
  const std::string line = line_for(ledger);
  return !exists_ &&
         Folder::open(path_.parent_path()).publish(path_.filename(), as_bytes(line), public_file_mode);
}

void Marker::add(const Ledger& ledger) const {
  const std::string text = joined(lines_, "\n") + (lines_.empty() ? "" : "\n") + line_for(ledger);
  Folder::open(path_.parent_path()).replace(path_.filename(), as_bytes(text), public_file_mode);
}

}  // namespace hashgrove
