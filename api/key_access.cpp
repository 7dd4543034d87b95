#include "api/key_access.hpp"

#include "hashgrove/limits.hpp"
#include "host/base/json_message.hpp"
#include "host/base/text.hpp"
#include "host/keys/private_state.hpp"
#include "host/schemes/table.hpp"

namespace hashgrove::api {
namespace {

Family family_named(const std::string& name) {
  std::string plain = plain_spelling(name);
  std::erase_if(plain, [](char c) { return c == '_' || c == '^'; });
  if (plain == "XMSS") return Family::xmss;
  if (plain == "XMSSMT") return Family::xmss_mt;
  if (plain == "HSS" || plain == "LMS") return Family::hss;
  if (plain == "SLHDSA") return Family::slh_dsa;
  throw InputError("unknown family " + in_quotes(name) + "; choose xmss, xmss-mt or hss");
}

}  // namespace

KeySource source_of(const KeyAccess& access) {
  return KeySource(nonempty(access.key, "the keys"),
                   access.id ? std::vector{*access.id} : std::vector<std::string>());
}

Opener opener_of(const StoredKey& key, const KeyAccess& access, const Events& events) {
  const v1::KeyRecord& record = key.record();
  Opener opener = find_opener(access,
                              {key.name(),
                               {record.recipients().begin(), record.recipients().end()},
                               passphrase_id_of(record),
                               record.quorum()},
                              events);
  if (!access.names_identity() && record.shares().empty() && record.quorum() == 0 && !opener.suffices(record))
    throw InputError(
        key.name() + " is not sealed to your default identity, " + shown(default_identity_path()),
        Code::identity_needed);
  return opener;
}

PublicKey published_key(const v1::KeyRecord& record, const std::optional<std::string>& prehash) {
  PublicKey key{find_parameter_set(record.params()), to_bytes(as_bytes(record.public_key()))};
  if (key.set.layout.oid.empty())
    throw InputError(key.set.name +
                     " is from a draft and has no object identifier, which X.509 and CMS need");
  if (prehash) bind_to_prehash(key, *prehash);
  return key;
}

PublicKeyHints hints_of(const RawKey& raw, bool bare) {
  PublicKeyHints hints{.bare = bare};
  if (raw.family) hints.family = family_named(*raw.family);
  if (raw.params) hints.set = find_parameter_set(*raw.params);
  return hints;
}

SecretBytes read_public_source(const Path& path, const std::optional<std::string>& id) {
  if (std::error_code unknown; !id && path.extension() != ".jsonl" && !is_directory(path, unknown))
    return read_file<SecretBytes>(path, limits::record_bytes);
  const std::string record = to_json_line(find_key(path, id).record());
  return {record.begin(), record.end()};
}

}  // namespace hashgrove::api
