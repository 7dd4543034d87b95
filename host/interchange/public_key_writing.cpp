#include <openssl/pem.h>

#include <format>

#include "host/base/der.hpp"
#include "host/base/text.hpp"
#include "host/base/wire.hpp"
#include "host/interchange/public_keys.hpp"
#include "host/signing/prehash.hpp"

namespace hashgrove {

Bytes octet_string_header(std::size_t size) { return der_header(V_ASN1_OCTET_STRING, size); }

void bind_to_prehash(PublicKey& key, const std::string& name) {
  const std::string& fitting = key.set.layout.prehash;
  if (fitting.empty()) {
    throw InputError(key.set.name + " has no identifier for pre-hashing", Code::option_not_applicable,
                     {{"option", "prehash"}});
  }
  if (Prehash(name).name() != fitting) {
    throw InputError("RFC 9909 has an identifier for " + key.set.name + " only with the pre-hash " + fitting,
                     Code::unfit_prehash, {{"fitting", fitting}});
  }
  key.for_prehash = true;
}

std::string public_key_for_botan(const PublicKey& key) {
  if (key.set.family == Family::xmss_mt)
    throw InputError("Botan has no XMSS^MT, and the key is of " + key.set.name);
  if (key.set.family != Family::xmss) return public_key_pem(key.oid(), key.raw);
  Bytes wrapped = octet_string_header(key.raw.size());
  append(wrapped, {key.raw});
  return public_key_pem(older_xmss_oid, wrapped);
}

Bytes bare_lms_public_key(const PublicKey& key) {
  FieldReader fields(key.raw);
  if (key.set.family != Family::hss || fields.number(4) != 1)
    throw InputError("only an LMS key of one level has a bare form, and this is not one");
  return to_bytes(fields.rest());
}

namespace {

void require_identifier(const std::string& symbol) {
  constexpr std::string_view digits = "0123456789";
  const std::string upper = ascii_upper(symbol);
  const auto fits = [&](char c) {
    return c == '_' || (c >= 'A' && c <= 'Z') || digits.find(c) != std::string_view::npos;
  };
  if (upper.empty() || digits.find(upper[0]) != std::string_view::npos || !std::ranges::all_of(upper, fits))
    throw InputError(in_quotes(symbol) + " is not an identifier in C");
}

}  // namespace

std::string opentitan_macro(const std::string& symbol, const PublicKey& key) {
  require_identifier(symbol);
  std::string text =
      std::format("/* A public key of {} */\n#define {} {{ .data = {{ \\\n", key.description(), symbol);
  for (std::size_t i = 0; i + 4 <= key.raw.size(); i += 4)
    text += std::format("    0x{:02x}{:02x}{:02x}{:02x}, \\\n", key.raw[i + 3], key.raw[i + 2],
                        key.raw[i + 1], key.raw[i]);
  return text + "} }\n";
}

std::string c_array(const std::string& symbol, const std::string& comment, ByteView bytes) {
  require_identifier(symbol);
  std::string text =
      std::format("/* {} */\nstatic const unsigned char {}[{}] = {{", comment, symbol, bytes.size());
  for (std::size_t i = 0; i < bytes.size(); ++i)
    text += std::format("{}0x{:02x},", i % 12 == 0 ? "\n    " : " ", bytes[i]);
  return text + "\n};\n";
}

}  // namespace hashgrove
