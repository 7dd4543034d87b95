#include "cli/mpi/messages.hpp"

#include <nlohmann/json.hpp>

/// As one value, and not as an array of numbers.
template <>
struct nlohmann::adl_serializer<hashgrove::Bytes> {
  static void to_json(json& value, const hashgrove::Bytes& bytes) { value = json::binary(bytes); }
  static void from_json(const json& value, hashgrove::Bytes& bytes) { bytes = value.get_binary(); }
};

namespace hashgrove::cli {

// NOLINTBEGIN(misc-use-internal-linkage): the library finds them by their arguments' namespace
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Setup, has_ended, status, folder, probe, keyring, cache_levels, keys,
                                   ranks, check, backend, threads, json)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report, state, set_number, keys_wanted, status, failure, signalled, leaves,
                                   made, earlier, results, messages)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, parts, stop, has_ended, status)
// NOLINTEND(misc-use-internal-linkage)

template <class Message>
Bytes encode(const Message& message) {
  return nlohmann::json::to_msgpack(message);
}

template <class Message>
Message decode(const Bytes& encoded) {
  return nlohmann::json::from_msgpack(encoded).get<Message>();
}

template Bytes encode(const Setup& message);
template Bytes encode(const Report& message);
template Bytes encode(const Reply& message);
template Setup decode(const Bytes& encoded);
template Report decode(const Bytes& encoded);
template Reply decode(const Bytes& encoded);

}  // namespace hashgrove::cli
