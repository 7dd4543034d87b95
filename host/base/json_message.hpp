// Stored messages as Protobuf JSON, with the schema's own field names.
#pragma once

#include <google/protobuf/message.h>

#include "hashgrove/errors.hpp"
#include "kernels/bytes.hpp"

namespace hashgrove {

/// A file that is not damaged, but is of another kind or of a newer format.
struct OtherKindOfFile : InputError {
  using InputError::InputError;
};

/// One line, with its line feed.
std::string to_json_line(const google::protobuf::Message& message);

/// The same on many lines, for people.
std::string to_indented_json(const google::protobuf::Message& message);

/// Parses a saved file into a message that has a `format` field. `kind` is what to call it, such as
/// "key record". It takes any format up to the known one, and refuses a newer as such, not as damage.
void parse_stored_json(ByteView saved, std::string_view kind, std::uint32_t known_format,
                       google::protobuf::Message& message);

}  // namespace hashgrove
