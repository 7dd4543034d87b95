#include "api/cluster/messages.hpp"

#include <nlohmann/json.hpp>

/// As one value, and not as an array of numbers.
template <>
struct nlohmann::adl_serializer<hashgrove::Bytes> {
  static void to_json(json& value, const hashgrove::Bytes& bytes) { value = json::binary(bytes); }
  static void from_json(const json& value, hashgrove::Bytes& bytes) { bytes = value.get_binary(); }
};

namespace hashgrove::inline common {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Note, text, code, fields, is_warning)  // NOLINT(misc-use-internal-linkage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KeyInfo, id, params, public_key)       // NOLINT(misc-use-internal-linkage)

}  // namespace hashgrove::inline common

namespace hashgrove::api {

// NOLINTBEGIN(misc-use-internal-linkage): the library finds them by their arguments' namespace
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Setup, has_ended, folder, probe, batch, keyring, cache_levels, keys, check,
                                   backend, threads, wants_keys)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankReport, state, set_number, keys_wanted, failure, signalled, leaves,
                                   made, earlier, keys, notes, to_sign)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, parts, stop, has_ended, signed_contents)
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
template Bytes encode(const RankReport& message);
template Bytes encode(const Reply& message);
template Setup decode(const Bytes& encoded);
template RankReport decode(const Bytes& encoded);
template Reply decode(const Bytes& encoded);

}  // namespace hashgrove::api
