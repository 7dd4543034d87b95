#include "host/keys/passed_fragments.hpp"

#include <algorithm>

#include "hashgrove/limits.hpp"
#include "host/base/files.hpp"
#include "host/base/json_message.hpp"
#include "host/base/text.hpp"
#include "host/base/version.hpp"
#include "host/keys/envelope.hpp"
#include "host/keys/quorum.hpp"

namespace hashgrove {
namespace {

void add_passed_fragment(std::string_view json, PassedFragments& file) {
  v1::PassedFragment passed;
  parse_stored_json(as_bytes(json), "file of fragments", fragment_format, passed);
  if (file.ids.empty()) {
    file.officer = passed.officer();
    file.passed_to = passed.passed_to();
  }
  if (passed.officer() != file.officer || passed.passed_to() != file.passed_to)
    throw InputError("it joins the files of several officers; give each file by itself");
  file.ids.insert(passed.id());
  file.envelopes.emplace(passed.fragment().sha256(), passed.fragment().sealed());
}

}  // namespace

std::string pass_fragment(const v1::KeyRecord& copy, const Identity& officer, const Recipient& to) {
  const auto place = static_cast<int>(std::ranges::find(copy.recipients(), officer.fingerprint()) -
                                      copy.recipients().begin());
  const SecretBytes contents = open_fragment(copy, place, as_bytes(copy.fragments(place).sealed()), officer);
  v1::PassedFragment passed;
  passed.set_format(fragment_format);
  passed.set_id(copy.id());
  passed.set_officer(officer.fingerprint());
  passed.set_passed_to(to.fingerprint());
  passed.mutable_fragment()->set_sha256(copy.fragments(place).sha256());
  passed.mutable_fragment()->set_sealed(as_text(seal({contents}, {&to, 1})));
  return to_json_line(passed);
}

PassedFragments PassedFragments::load(const Path& path) {
  return parse(read_file(path, limits::fragment_file_bytes), path);
}

PassedFragments PassedFragments::parse(ByteView saved, const Path& path) {
  const auto text = plain_text<Bytes>(saved);
  PassedFragments file{path};
  try {
    // The fragment of one key may have been spread over several lines by an editor.
    const bool has_one = as_text(text).find("\"officer\"") == as_text(text).rfind("\"officer\"");
    for (const std::string& line :
         has_one ? std::vector{std::string(as_text(text))} : split(as_text(text), '\n')) {
      if (has_one || !trimmed(line).empty()) add_passed_fragment(line, file);
    }
  } catch (const InputError& error) {
    throw InputError("cannot use " + shown(path) + ": " + error.what(), Code::wrong_fragment,
                     {{"path", path}});
  }
  return file;
}

}  // namespace hashgrove
