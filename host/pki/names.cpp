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

/// The type before the next equals sign, or an empty string. OpenSSL knows the names of many other things
/// too.
std::string attribute_type_at(std::string_view rest) {
  const std::string name(trimmed(rest.substr(0, rest.find('='))));
  const Owned<ASN1_OBJECT, ASN1_OBJECT_free> object(
      rest.find('=') != std::string_view::npos && is_printable(name) ? OBJ_txt2obj(name.c_str(), 0)
                                                                     : nullptr);
  ERR_clear_error();
  const std::string oid = object ? oid_text(object.get()) : "";
  const auto is_within = [&](const char* arc) { return (oid + ".").starts_with(arc); };
  constexpr std::array arcs = {"2.5.4.",
                               "1.2.840.113549.1.9.1.",
                               "1.2.840.113549.1.9.2.",
                               "1.2.840.113549.1.9.8.",
                               "0.9.2342.19200300.100.1.",
                               "1.3.6.1.4.1.311.60.2.1."};
  return (oid == name && std::ranges::count(name, '.') > 2) || std::ranges::any_of(arcs, is_within) ? oid
                                                                                                    : "";
}

/// As in "CN=x, O=y", which would otherwise become one common name.
bool starts_another_attribute(std::string_view rest) {
  return !rest.empty() && !attribute_type_at(rest.substr(1)).empty();
}

bool is_host_name(std::string_view name) {
  const auto is_label = [](const std::string& label) {
    return !label.empty() && label.size() <= 63 &&
           ascii_upper(label).find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") ==
               std::string::npos;
  };
  return !name.empty() && !name.ends_with('.') && std::ranges::all_of(split(name, '.'), is_label);
}

bool is_well_formed(int type, std::string_view value) {
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  if (value.empty() || !std::ranges::all_of(value, is_visible)) return false;
  if (type == GEN_DNS) return is_host_name(value.substr(value.starts_with("*.") ? 2 : 0));
  const std::size_t mark = std::min(value.find(type == GEN_EMAIL ? '@' : ':'), value.size());
  const bool has_two_parts = mark > 0 && mark + 1 < value.size();
  if (type == GEN_EMAIL) return has_two_parts && is_host_name(value.substr(mark + 1));
  return type != GEN_URI || (has_two_parts && value.find_first_of("{}<>\"") == std::string_view::npos);
}

/// What OpenSSL does not see to.
bool fits_attribute(int type, const std::string& value) {
  if (type == NID_countryName)
    return value.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") == std::string::npos;
  return type != NID_pkcs9_emailAddress || is_well_formed(GEN_EMAIL, value);
}

}  // namespace

SubjectPattern::SubjectPattern(const std::string& text) : text_(text) {
  if (!text.starts_with('/')) refuse_subject(text, "it must have the form /O=Acme/CN=name");
  if (!is_printable(text)) refuse_subject(text, "it is not UTF-8, or has a control character");
  std::string_view rest = text;
  while (!rest.empty() && rest != "/") {
    const bool joins = rest[0] == '+';
    rest.remove_prefix(1);
    const std::string type = attribute_type_at(rest);
    const std::string spelt(rest.substr(0, rest.find('=')));
    if (type.empty()) {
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
    if (pieces.size() == 1 && trimmed(pieces[0]).empty()) refuse_subject(text, "its " + spelt + " is empty");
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
    const int known = OBJ_txt2nid(attribute.type.c_str());
    const std::string refusal =
        in_quotes(value) + " cannot be a " + (known != NID_undef ? OBJ_nid2ln(known) : attribute.type);
    if (X509_NAME_add_entry_by_txt(name.get(), attribute.type.c_str(), MBSTRING_UTF8, as_bytes(value).data(),
                                   static_cast<int>(value.size()), -1,
                                   attribute.joins_the_last ? -1 : 0) != 1)
      refuse_subject(text_, refusal + " (" + openssl_reason() + ")");
    if (!fits_attribute(known, value)) refuse_subject(text_, refusal);
  }
  return name;
}

bool are_well_formed(const GENERAL_NAMES* names) {
  for (int i = 0; i < sk_GENERAL_NAME_num(names); ++i) {
    int type = 0;
    const auto* value =
        static_cast<const ASN1_STRING*>(GENERAL_NAME_get0_value(sk_GENERAL_NAME_value(names, i), &type));
    if (type != GEN_DNS && type != GEN_EMAIL && type != GEN_URI && type != GEN_IPADD) continue;
    const ByteView bytes(ASN1_STRING_get0_data(value), static_cast<std::size_t>(ASN1_STRING_length(value)));
    if (type == GEN_IPADD ? bytes.size() != 4 && bytes.size() != 16 : !is_well_formed(type, as_text(bytes)))
      return false;
  }
  return sk_GENERAL_NAME_num(names) > 0;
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
