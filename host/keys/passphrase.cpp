#include <algorithm>

#include "hashgrove/limits.hpp"
#include "host/base/files.hpp"
#include "host/base/text.hpp"
#include "host/base/unicode.hpp"

namespace hashgrove {

struct Passphrase::Held {
  Held(SecretBytes as_given, SecretBytes as_composed)
      : given(std::move(as_given)), composed(std::move(as_composed)) {
    keep_across_forks(given);
    keep_across_forks(composed);
  }

  SecretBytes given;
  SecretBytes composed;
};

Passphrase::Passphrase(std::string_view line) {
  const StackWiper wiper;
  const ByteView given = as_bytes(line);
  if (std::ranges::any_of(given,
                          [](std::uint8_t byte) { return (byte < ' ' && byte != '\t') || byte == 0x7f; }))
    throw InputError("the passphrase has control characters, and must be one line of text");
  if (!is_utf8(line)) {
    throw InputError(
        "the passphrase is not UTF-8; convert it, as with 'iconv -f WINDOWS-1252 -t UTF-8', or set the "
        "terminal to UTF-8");
  }
  held_ = std::make_shared<const Held>(SecretBytes(given.begin(), given.end()), composed_secret(line));
  if (stripped(as_text(bytes())).empty()) throw InputError("the passphrase is empty");
  if (bytes().size() > limits::passphrase_bytes)
    throw InputError("the passphrase is longer than the limit of " +
                     counted(limits::passphrase_bytes, "byte"));
}

ByteView Passphrase::bytes() const { return held_->composed; }

ByteView Passphrase::as_given() const { return held_->given; }

Passphrase Passphrase::load(const Path& path) {
  const StackWiper wiper;
  const auto text = plain_text<SecretBytes>(read_file<SecretBytes>(path, limits::passphrase_file_bytes));
  try {
    std::string_view only;
    for (std::string_view rest = as_text(text); !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      if (trimmed(line).empty()) continue;
      // Taking the first would quietly make a passphrase of "-----BEGIN" or a comment.
      if (!only.empty()) throw InputError("it has several lines, and must have the passphrase alone");
      only = line;
    }
    return Passphrase(only);
  } catch (const InputError& error) {
    throw InputError("cannot use " + shown(path) + ": " + error.what(), error);
  }
}

}  // namespace hashgrove
