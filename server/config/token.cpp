#include "server/config/token.hpp"

#include <algorithm>

#include "host/base/files.hpp"
#include "host/base/openssl.hpp"
#include "host/base/text.hpp"
#include "server/rpc/limits.hpp"

namespace hashgrove::server {

std::string save_new_token(const Path& path) {
  std::array<std::uint8_t, 32> secret{};
  fill_with_secret_random(secret);
  // The prefix lets secret scanners, and the configuration's reader, tell a token from its hash.
  const std::string token = "hgt_" + to_hex(secret);
  if (!Folder::create_for(path, 0700).publish(path.filename(), as_bytes(token + "\n"), private_file_mode))
    throw InputError(shown(path) + " exists, and a token is never overwritten; choose another name");
  return to_hex(sha256(as_bytes(token)));
}

std::string read_token(const Path& path) {
  constexpr std::size_t most_file_bytes = 16384;
  constexpr std::size_t shortest_token = 36;
  // Our own tokens and JWTs start so. No message may quote one that was given in the place of its file.
  for (const std::string start : {"hgt_", "eyJ"}) {
    if (std::error_code unknown;
        path.native().starts_with(start) && path.native().size() >= shortest_token && !exists(path, unknown))
      throw InputError("cannot read '" + start + "... (a token; put it in a file)'", Code::file_unusable);
  }
  const auto text = plain_text<SecretBytes>(read_file<SecretBytes>(path, most_file_bytes));
  const std::string_view token = trimmed(as_text(text));
  if (token.empty() || !std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; })) {
    throw InputError("cannot use " + shown(path) + " as a token: " +
                     (token.empty() ? "it is empty" : "it must hold one word of ASCII, and nothing else"));
  }
  if (token.size() > limits::bearer_token_bytes)
    throw InputError("cannot use " + shown(path) + " as a token: the limit is " +
                     counted(limits::bearer_token_bytes, "character"));
  return std::string(token);
}

}  // namespace hashgrove::server
