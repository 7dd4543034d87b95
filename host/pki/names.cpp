#include "host/pki/names.hpp"

#include <openssl/err.h>

#include <algorithm>

#include "host/base/text.hpp"

namespace hashgrove {
namespace {

constexpr std::string_view id_mark = "{id}";

[[noreturn]] void refuse_subject(const std::string& text, const std::string& cause) {
  ERR_clear_error();
  throw InputError("cannot use the subject " + in_quotes(text) + ": " + cause, Code::invalid_subject);
}

/// The type before the next equals sign, or NID_undef. Only X.520's and PKCS #9's belong in a name.
int attribute_type_at(std::string_view rest) {
  const std::string name(trimmed(rest.substr(0, rest.find('='))));
  const int type =
      rest.find('=') == std::string_view::npos || !is_printable(name) ? NID_undef : OBJ_txt2nid(name.c_str());
  ERR_clear_error();
  if (type == NID_undef) return type;
  const std::string oid = oid_text(OBJ_nid2obj(type));
  const auto is_within = [&](const char* arc) { return oid.starts_with(arc); };
  return std::ranges::any_of(std::array{"2.5.4.", "1.2.840.113549.1.9.", "0.9.2342.19200300.100.1.",
                                        "1.3.6.1.4.1.311.60.2.1."},
                             is_within)
             ? type
             : NID_undef;
}

/// As in "CN=x, O=y", which would otherwise become one common name.
bool starts_another_attribute(std::string_view rest) {
  return !rest.empty() && attribute_type_at(rest.substr(1)) != NID_undef;
}

bool is_well_formed(int type, const std::string& value) {
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  if (value.empty() || !std::ranges::all_of(value, is_visible)) return false;
  if (type == GEN_DNS)
    return ascii_upper(value).find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._*") ==
           std::string::npos;
  if (type == GEN_EMAIL) return std::ranges::count(value, '@') == 1 && value.find(',') == std::string::npos;
  return type != GEN_URI || value.find(':') != std::string::npos;
}

}  // namespace

SubjectPattern::SubjectPattern(const std::string& text) : text_(text) {
  if (!text.starts_with('/')) refuse_subject(text, "it must have the form /O=Acme/CN=name");
  if (!is_printable(text)) refuse_subject(text, "it is not UTF-8, or has a control character");
  std::string_view rest = text;
  while (!rest.empty() && rest != "/") {
    const bool joins = rest[0] == '+';
    rest.remove_prefix(1);
    const int type = attribute_type_at(rest);
    if (type == NID_undef) {
      refuse_subject(
          text,
          in_quotes(rest.substr(0, rest.find('/'))) +
              R"( is not TYPE=VALUE with a known type, such as CN, O, OU, C or serialNumber. Write \/ for a slash in a value)");
    }
    rest.remove_prefix(rest.find('=') + 1);
    std::vector<std::string> pieces(1);
    while (!rest.empty() && rest[0] != '/' && (rest[0] != '+' || !starts_another_attribute(rest))) {
      rest.remove_prefix(read_value_at(rest, pieces));
    }
    if (pieces.size() == 1 && trimmed(pieces[0]).empty())
      refuse_subject(text, std::string("its ") + OBJ_nid2sn(type) + " is empty");
    attributes_.push_back({type, joins, std::move(pieces)});
  }
  if (attributes_.empty()) refuse_subject(text, "it is empty");
}

std::size_t SubjectPattern::read_value_at(std::string_view rest, std::vector<std::string>& pieces) const {
  if (rest.starts_with(id_mark)) {
    pieces.emplace_back();
    return id_mark.size();
  }
  if (rest[0] == '{') refuse_subject(text_, R"(only {id} is filled in. Write \{ for a brace)");
  if (rest[0] == ',' && starts_another_attribute(rest))
    refuse_subject(text_,
                   R"(slashes go between its parts, and not commas. Write \, for such a comma in a value)");
  if (rest == "\\") refuse_subject(text_, "it ends in a backslash");
  const std::size_t size = rest[0] == '\\' ? 2 : 1;
  pieces.back() += rest[size - 1];
  return size;
}

bool SubjectPattern::has_id() const {
  return std::ranges::any_of(attributes_,
                             [](const Attribute& attribute) { return attribute.pieces.size() > 1; });
}

Name SubjectPattern::for_id(const std::string& id) const {
  Name name(check_openssl(X509_NAME_new(), "making a name"));
  for (const Attribute& attribute : attributes_) {
    const std::string value = joined(attribute.pieces, id);
    if (X509_NAME_add_entry_by_NID(name.get(), attribute.type, MBSTRING_UTF8, as_bytes(value).data(),
                                   static_cast<int>(value.size()), -1,
                                   attribute.joins_the_last ? -1 : 0) != 1)
      refuse_subject(text_, in_quotes(value) + " cannot be a " + OBJ_nid2ln(attribute.type) + " (" +
                                openssl_reason() + ")");
  }
  return name;
}

GeneralNames alternative_names(const std::vector<std::string>& patterns, const std::string& id) {
  const std::map<std::string, int> types = {
      {"DNS", GEN_DNS}, {"EMAIL", GEN_EMAIL}, {"URI", GEN_URI}, {"IP", GEN_IPADD}};
  GeneralNames names(patterns.empty() ? nullptr : check_openssl(GENERAL_NAMES_new(), "making a name"));
  for (const std::string& pattern : patterns) {
    const std::size_t colon = std::min(pattern.find(':'), pattern.size());
    const auto type = types.find(ascii_upper(pattern.substr(0, colon)));
    std::string value = pattern.substr(std::min(colon + 1, pattern.size()));
    for (std::size_t at = 0; (at = value.find(id_mark, at)) != std::string::npos; at += id.size())
      value.replace(at, id_mark.size(), id);
    GENERAL_NAME* name = type != types.end() && is_well_formed(type->second, value)
                             ? a2i_GENERAL_NAME(nullptr, nullptr, nullptr, type->second, value.c_str(), 0)
                             : nullptr;
    ERR_clear_error();
    if (name == nullptr) {
      throw InputError("cannot use " + in_quotes(pattern.substr(0, colon + 1) + value) +
                           " as an alternative name: it must be one DNS:, email:, URI: or IP: with a value "
                           "of that kind, in ASCII",
                       Code::invalid_subject);
    }
    check_openssl(sk_GENERAL_NAME_push(names.get(), name) > 0, "making a name");
  }
  return names;
}

}  // namespace hashgrove
