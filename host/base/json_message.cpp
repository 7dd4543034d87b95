#include "host/base/json_message.hpp"

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include "host/base/text.hpp"
#include "host/base/version.hpp"

namespace hashgrove {
namespace {

namespace protobuf = google::protobuf;

/// 0 if `json` states none. It knows no schema, since a newer format may change any other field.
double stated_format(std::string_view json) {
  protobuf::Struct any;
  if (!protobuf::util::JsonStringToMessage(json, &any).ok()) return 0;
  const auto format = any.fields().find("format");
  return format == any.fields().end() ? 0 : format->second.number_value();
}

std::string to_json(const protobuf::Message& message, bool indented) {
  protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  options.add_whitespace = indented;
  std::string json;
  if (!protobuf::util::MessageToJsonString(message, &json, options).ok()) {
    throw std::invalid_argument("a message cannot be written as JSON");
  }
  return json;
}

}  // namespace

std::string to_json_line(const protobuf::Message& message) { return to_json(message, false) + "\n"; }

std::string to_indented_json(const protobuf::Message& message) { return to_json(message, true); }

void parse_stored_json(ByteView saved, std::string_view kind, std::uint32_t known_format,
                       protobuf::Message& message) {
  const auto text = plain_text<Bytes>(saved);
  const std::string_view json = trimmed(as_text(text));
  const bool parsed = protobuf::util::JsonStringToMessage(json, &message).ok();
  const auto* format_field = message.GetDescriptor()->FindFieldByName("format");
  const double format =
      parsed ? message.GetReflection()->GetUInt32(message, format_field) : stated_format(json);
  if (parsed && format >= 1 && format <= known_format) return;

  const std::string name(kind);
  if (format > known_format && format <= UINT32_MAX) {
    throw OtherKindOfFile("it is a " + name + " of format " +
                          std::to_string(static_cast<std::uint32_t>(format)) + ", and " + program_version() +
                          " reads format " + std::to_string(known_format) + "; use a newer hashgrove");
  }
  // The parser's own message may quote the file, and the file may be a private key given by mistake.
  if (json.empty()) throw InputError("it is empty, not a " + name);
  if (json.starts_with("-----BEGIN")) throw OtherKindOfFile("it is a PEM file, not a " + name);
  if (!json.starts_with('{')) throw InputError("it is not a " + name + ", or is damaged at its start");
  if (!json.ends_with('}'))
    throw InputError("it is truncated or damaged: the " + name + " does not end as it should");
  throw InputError("it is damaged, or is not a " + name + ": its JSON does not fit format " +
                   std::to_string(known_format));
}

}  // namespace hashgrove
