#pragma once

#include <google/protobuf/message.h>
#include <grpcpp/support/byte_buffer.h>

namespace hashgrove::server {

/// A Refusal names the field that is at fault, where one is.
void parse_request(const grpc::ByteBuffer& received, google::protobuf::Message& request);

}  // namespace hashgrove::server
