// The containers, and SLH-DSA. xmss_peer_keys.cpp and hss_peer_keys.cpp have the rest.
#include "host/interchange/peer_keys.hpp"

#include <openssl/err.h>

#include <format>

#include "host/base/der.hpp"
#include "host/base/text.hpp"
#include "host/interchange/peer_layouts.hpp"
#include "host/interchange/public_keys.hpp"
#include "host/keys/key_file.hpp"

namespace hashgrove {
namespace {

const ParameterSet& needed_set(NamedSet named) {
  if (named == nullptr)
    throw InputError("that format does not say the key's set", Code::raw_key_ambiguous, {{"set", "needed"}});
  return *named;
}

KeyFile::OtherBlock private_block_in(ByteView saved) {
  std::vector<KeyFile::OtherBlock> blocks = blocks_in(saved);
  std::erase_if(blocks, [](const auto& block) {
    return !block.label.empty() && !block.label.ends_with("PRIVATE KEY");
  });
  if (blocks.size() > 1) throw InputError("it holds several private keys; give one");
  if (blocks.empty()) throw InputError(KeyFile(saved).what_it_is_not("a private key"));
  return std::move(blocks[0]);
}

/// OneAsymmetricKey of RFC 5958, which is taken apart in place. OpenSSL's reader would copy the key.
struct PrivateKeyFields {
  explicit PrivateKeyFields(ByteView der) {
    const auto outer = der_elements(der, 1);
    const auto fields = outer && outer->size() == 1 ? der_elements(outer->front().contents, 2) : std::nullopt;
    if (fields && fields->size() == 2 && fields->front().tag == V_ASN1_SEQUENCE) {
      throw InputError(
          "it is encrypted. Have its own program decrypt it into a pipe, so that the key reaches no disk in "
          "the clear");
    }
    const auto algorithm =
        fields && fields->size() >= 3 ? der_elements((*fields)[1].contents, 1) : std::nullopt;
    const unsigned char* start = algorithm ? algorithm->front().whole.data() : nullptr;
    const Owned<ASN1_OBJECT, ASN1_OBJECT_free> object(
        algorithm ? d2i_ASN1_OBJECT(nullptr, &start, std::ssize(algorithm->front().whole)) : nullptr);
    ERR_clear_error();
    if (!fields || !object || (*fields)[2].tag != V_ASN1_OCTET_STRING)
      throw InputError("it is damaged, or is not PKCS#8");
    oid = oid_text(object.get());
    key = (*fields)[2].contents;
    const DerElement& last = fields->back();
    if (last.tag_class == V_ASN1_CONTEXT_SPECIFIC && last.tag == 1 && !last.contents.empty())
      public_key = last.contents.subspan(1);
  }

  /// Botan's XMSS and Bouncy Castle's HSS may have a second OCTET STRING. Without one, both start with a
  /// zero.
  [[nodiscard]] ByteView unwrapped() const {
    const auto inner = !key.empty() && key[0] == V_ASN1_OCTET_STRING ? der_elements(key, 1) : std::nullopt;
    return inner && inner->size() == 1 ? inner->front().contents : key;
  }

  std::string oid;
  ByteView key;
  ByteView public_key;  // it may be empty
};

PeerKey read_stateful_pkcs8(const PrivateKeyFields& fields) {
  const auto is_of = [&](Family family) {
    return std::ranges::any_of(parameter_sets(), [&](const ParameterSet& set) {
      return set.family == family && identifies(fields.oid, set);
    });
  };
  if (fields.oid == botan_hss_oid) return read_hss_of_botan(fields.key);
  if (is_of(Family::hss)) {
    PeerKey key = read_hss_of_bouncy_castle(fields.unwrapped());
    if (!fields.public_key.empty())
      key.root = to_bytes(
          fields.public_key.last(std::min<std::size_t>(fields.public_key.size(), key.set.node_bytes())));
    return key;
  }
  // Bouncy Castle's ends in a traversal's state, and is far longer. Its earlier releases had an arc of their
  // own.
  constexpr std::size_t longest_of_botan = 4 + 4 * 64 + 4 + 1;
  if (fields.oid == older_xmss_oid && fields.unwrapped().size() <= longest_of_botan)
    return read_xmss_of_botan(fields.unwrapped());
  if (is_of(Family::xmss) || is_of(Family::xmss_mt) || fields.oid == "1.3.6.1.4.1.22554.2.2" ||
      fields.oid == "1.3.6.1.4.1.22554.2.3") {
    throw InputError(
        "it is an XMSS key as Bouncy Castle writes them. That derives the one-time keys from the seed in an "
        "older way than "
        "SP 800-208's, so the key can sign only there");
  }
  throw InputError("its algorithm is " + fields.oid + ", which is not XMSS, HSS or SLH-DSA");
}

}  // namespace

void refuse_size(std::size_t found, const std::string& what, std::size_t expected) {
  throw InputError(std::format("it has {}, and {} has {}. It is damaged, or is in another format",
                               counted(found, "byte"), what, expected));
}

void require_all_taken(const FieldReader& fields) {
  if (fields.overrun()) throw InputError("it is cut short, or is in another format");
  if (!fields.rest().empty())
    throw InputError("it goes on past the end of the key, so it is damaged, or is in another format");
}

PeerKey read_wolfssl(ByteView saved, NamedSet named) {
  const ParameterSet& set = needed_set(named);
  if (!set.stateful()) throw InputError("that format is for XMSS, XMSS^MT, LMS and HSS");
  return set.family == Family::hss ? read_hss_of_wolfssl(saved, set) : read_xmss_of_wolfssl(saved, set);
}

PeerKey read_fips_205(ByteView saved, NamedSet named) {
  const ParameterSet& set = needed_set(named);
  if (set.stateful()) throw InputError("that format is for SLH-DSA");
  const std::size_t size = set.seed_bytes() + set.node_bytes();
  if (saved.size() != size) refuse_size(saved.size(), "a key of " + set.name, size);
  const ByteView seed = saved.first(set.seed_bytes());
  return {set, {seed.begin(), seed.end()}, to_bytes(saved.last(set.node_bytes()))};
}

PeerKey read_opentitan(ByteView saved, NamedSet /*named*/) {
  const KeyFile::OtherBlock block = private_block_in(saved);
  const ParameterSet* set = set_in_raw_label(block.label);
  if (set == nullptr) throw InputError("it has no label such as RAW:SLH_DSA_SHA2_128s PRIVATE KEY");
  // An older form has the public key in front.
  const ByteView key = block.contents;
  const std::size_t size = set->seed_bytes() + set->node_bytes();
  return read_fips_205(key.size() == set->public_key_bytes() + size ? key.last(size) : key, set);
}

PeerKey read_pkcs8(ByteView saved, NamedSet /*named*/) {
  const KeyFile::OtherBlock block = private_block_in(saved);
  const PrivateKeyFields fields(block.contents);
  for (const ParameterSet& set : parameter_sets()) {
    if (!set.stateful() && identifies(fields.oid, set)) return read_fips_205(fields.key, &set);
  }
  return read_stateful_pkcs8(fields);
}

}  // namespace hashgrove
