#include "host/interchange/formats.hpp"

#include <openssl/pem.h>

#include <format>

#include "host/base/text.hpp"
#include "host/base/wire.hpp"
#include "host/interchange/peer_layouts.hpp"

namespace hashgrove {
namespace {

constexpr const char* encoding_private_key = "encoding a private key";

SecretBytes secret_contents_of(const Bio& bio) {
  const ByteView contents = contents_of(bio.get());
  return {contents.begin(), contents.end()};
}

/// In DER. With `wrapped`, the key gets a second OCTET STRING around it.
SecretBytes pkcs8(const std::string& oid, ByteView key, bool wrapped) {
  const PrivateKeyInfo info = private_key_info(oid, wrapped ? octet_string_header(key.size()) : Bytes(), key);
  // Into memory of ours, since OpenSSL's writers free their copy without wiping it.
  SecretBytes der(static_cast<std::size_t>(std::max(i2d_PKCS8_PRIV_KEY_INFO(info.get(), nullptr), 1)));
  std::uint8_t* end = der.data();
  check_openssl(i2d_PKCS8_PRIV_KEY_INFO(info.get(), &end) > 0, encoding_private_key);
  return der;
}

SecretBytes private_pem(ByteView der, const std::string& label = PEM_STRING_PKCS8INF) {
  const Bio pem = secret_bio();
  check_openssl(PEM_write_bio(pem.get(), label.c_str(), "", der.data(), static_cast<long>(der.size())) > 0,
                encoding_private_key);
  return secret_contents_of(pem);
}

bool is_xmss(const ParameterSet& set) { return set.family == Family::xmss || set.family == Family::xmss_mt; }

std::string formats_for(const ParameterSet& set) {
  if (set.family == Family::xmss) return "xmss-reference, xmss-reference-fast, liboqs, wolfssl or botan";
  if (set.family == Family::xmss_mt) return "xmss-reference, xmss-reference-fast, liboqs or wolfssl";
  if (set.family == Family::hss) return "hash-sigs, wolfssl, botan, bouncycastle or pyhsslms";
  return set.layout.oid.empty() ? "fips-205" : "pkcs8, which OpenSSL, Bouncy Castle and Botan read";
}

/// The sentence for a format that takes only `families`.
std::string only_for(const char* families, const ParameterSet& set) {
  return std::format("that format is for {}, and it is a key of {}. Choose {}", families, set.name,
                     formats_for(set));
}

std::string unless_unused(std::uint64_t next_index) {
  if (next_index == 0) return "";
  return std::format(
      "its next index is {}, and that format holds a tree traversal's state, which hashgrove writes only for "
      "an unused key. The format xmss-reference takes a used one",
      next_index);
}

std::string why_not_reference(const ParameterSet& set, std::uint64_t next_index) {
  if (!is_xmss(set)) return only_for("XMSS and XMSS^MT", set);
  return next_index + 1 < set.index_count()
             ? ""
             : "only its last index is left, with which xmss-reference signs wrongly";
}

std::string why_not_fast_reference(const ParameterSet& set, std::uint64_t next_index) {
  return is_xmss(set) ? unless_unused(next_index) : only_for("XMSS and XMSS^MT", set);
}

// From its src/sig_stfl/xmss, in version 0.16.
std::string why_not_liboqs(const ParameterSet& set, std::uint64_t next_index) {
  if (set.family == Family::xmss_mt && (set.node_bytes() != 32 || set.kind.hash == HashId::shake256)) {
    return "of XMSS^MT, liboqs has only the sets named SHA2 or SHAKE that end in _256, and not " + set.name +
           ". Choose xmss-reference-fast or wolfssl";
  }
  return why_not_fast_reference(set, next_index);
}

/// Whether wc_lms_map, in wolfSSL 5.9, has a key of several levels that are all alike.
bool wolfssl_has_levels(const ParameterSet& set) {
  const std::size_t levels = set.layers.size();
  const unsigned height = set.tree_height();
  const unsigned w = set.kind.digit_bits;
  if (set.kind.hash != HashId::sha256 || w == 1) return false;
  if (set.node_bytes() == 32) return levels == 2 ? height <= 20 : height == 5 || (height == 10 && w >= 4);
  if (levels == 2) return height == 10;
  return levels == 3 ? height == 5 || (height == 10 && w == 4) : height == 5 && w == 8;
}

bool has_levels_alike(const ParameterSet& set) {
  return std::ranges::all_of(set.layers, [&](const Layer& level) {
    return level.kind == set.kind && level.height == set.tree_height();
  });
}

std::string why_not_pyhsslms(const ParameterSet& set, std::uint64_t /*next_index*/) {
  if (set.family != Family::hss) return only_for("LMS and HSS", set);
  return has_levels_alike(set)
             ? ""
             : "pyhsslms gives every later tree the set of the top one, so it needs all levels to be alike";
}

std::string why_not_opentitan(const ParameterSet& set, std::uint64_t /*next_index*/) {
  if (set.name == "SLH-DSA-SHA2-128s" || set.name == "SLH-DSA-SHAKE-128s") return "";
  return "OpenTitan's tools take only SLH-DSA-SHA2-128s and SLH-DSA-SHAKE-128s, and it is a key of " +
         set.name;
}

/// The older of its two spellings, since its tools misread the newer until the end of 2025.
std::string opentitan_label(const ParameterSet& set) {
  if (const std::string cause = why_not_opentitan(set, 0); !cause.empty()) throw InputError(cause);
  return std::format("RAW:SPHINCS+_{}_128s_simple ", name_contains(set.name, "SHAKE") ? "SHAKE" : "SHA2");
}

std::string why_not_wolfssl(const ParameterSet& set, std::uint64_t next_index) {
  if (is_xmss(set)) return unless_unused(next_index);
  if (set.family != Family::hss) return only_for("XMSS, XMSS^MT, LMS and HSS", set);
  if (!has_levels_alike(set)) return "wolfSSL needs all levels of an HSS key to be alike";
  if (set.layers.size() > 4) return "wolfSSL takes at most 4 levels";
  if (set.layers.size() == 1 || wolfssl_has_levels(set)) return "";
  return "wolfSSL has only some of the HSS sets with several levels, and not " + set.name +
         ". Choose botan or bouncycastle";
}

std::string why_not_hash_sigs(const ParameterSet& set, std::uint64_t /*next_index*/) {
  if (set.family != Family::hss) return only_for("LMS and HSS", set);
  if (set.kind.hash == HashId::sha256 && set.node_bytes() == 32) return "";
  return "hash-sigs has only SHA-256 with 32 bytes. Choose wolfssl, botan or bouncycastle";
}

std::string unless_identified(const ParameterSet& set) {
  return set.layout.oid.empty() ? only_for("sets with an object identifier", set) : "";
}

std::string why_not_botan(const ParameterSet& set, std::uint64_t /*next_index*/) {
  return set.family != Family::xmss_mt ? unless_identified(set)
                                       : only_for("XMSS with one tree, LMS, HSS and SLH-DSA", set);
}

std::string why_not_bouncy_castle(const ParameterSet& set, std::uint64_t /*next_index*/) {
  if (set.family == Family::hss) return "";
  if (!is_xmss(set)) return only_for("LMS and HSS", set);
  return "Bouncy Castle derives XMSS one-time keys from the seed in an older way than SP 800-208's, so it "
         "would sign without an error, and every signature would be invalid. Choose " +
         formats_for(set);
}

std::string why_not_pkcs8(const ParameterSet& set, std::uint64_t /*next_index*/) {
  return set.stateful() ? only_for("SLH-DSA, since stateful keys have no standard one", set)
                        : unless_identified(set);
}

std::string why_not_fips_205(const ParameterSet& set, std::uint64_t /*next_index*/) {
  return set.stateful() ? only_for("SLH-DSA", set) : "";
}

// FIPS 205, figure 15.
SecretBytes encode_fips_205(KeyTrees& trees, std::uint64_t /*next_index*/) {
  SecretBytes key = trees.key().seed;
  append(key, {trees.key().public_key.root()});
  return key;
}

// RFC 9909, 7.
SecretBytes encode_pkcs8(KeyTrees& trees, std::uint64_t next_index) {
  return pkcs8(trees.key().set().layout.oid, encode_fips_205(trees, next_index), false);
}

SecretBytes encode_fast_reference(KeyTrees& trees, std::uint64_t /*next_index*/) {
  return xmss_for_fast_reference(trees);
}

SecretBytes encode_wolfssl(KeyTrees& trees, std::uint64_t next_index) {
  return is_xmss(trees.key().set()) ? xmss_for_wolfssl(trees) : hss_for_hash_sigs(trees, next_index);
}

SecretBytes encode_botan(KeyTrees& trees, std::uint64_t next_index) {
  const Family family = trees.key().set().family;
  if (family == Family::xmss) return pkcs8(older_xmss_oid, xmss_for_botan(trees, next_index), true);
  if (family == Family::hss) return pkcs8(botan_hss_oid, hss_for_botan(trees, next_index), false);
  return encode_pkcs8(trees, next_index);
}

SecretBytes encode_bouncy_castle(KeyTrees& trees, std::uint64_t next_index) {
  return pkcs8(trees.key().set().layout.oid, hss_for_bouncy_castle(trees, next_index), true);
}

Bytes encode_raw(const PublicKey& key, const PublicKeyStyle& style) {
  return style.bare ? bare_lms_public_key(key) : key.raw;
}

Bytes encode_der(const PublicKey& key, const PublicKeyStyle& /*style*/) {
  return public_key_der(key.oid(), key.raw);
}

Bytes encode_pem(const PublicKey& key, const PublicKeyStyle& /*style*/) {
  return to_bytes(
      as_bytes(key.for_prehash ? public_key_pem(key.oid(), key.raw) : public_key_pem(key.set, key.raw)));
}

Bytes encode_c(const PublicKey& key, const PublicKeyStyle& style) {
  const std::string kind = style.bare ? "A bare public key of " : "A public key of ";
  return to_bytes(as_bytes(c_array(style.symbol, kind + key.description(), encode_raw(key, style))));
}

Bytes encode_botan_public(const PublicKey& key, const PublicKeyStyle& /*style*/) {
  return to_bytes(as_bytes(public_key_for_botan(key)));
}

SecretBytes encode_opentitan_private(KeyTrees& trees, std::uint64_t next_index) {
  return private_pem(encode_fips_205(trees, next_index), opentitan_label(trees.key().set()) + "PRIVATE KEY");
}

Bytes encode_opentitan(const PublicKey& key, const PublicKeyStyle& /*style*/) {
  return to_bytes(as_bytes(in_pem(opentitan_label(key.set) + "PUBLIC KEY", key.raw)));
}

Bytes encode_opentitan_c(const PublicKey& key, const PublicKeyStyle& style) {
  if (key.set.name != "SLH-DSA-SHA2-128s")
    throw InputError("OpenTitan's ROM takes only SLH-DSA-SHA2-128s, and it is a key of " + key.set.name);
  return to_bytes(as_bytes(opentitan_macro(style.symbol, key)));
}

Bytes encode_caliptra(const PublicKey& key, const PublicKeyStyle& /*style*/) {
  const ParameterSet wanted = find_parameter_set("LMS_SHA256_M24_H15/LMOTS_SHA256_N24_W4");
  if (!wanted.fits(key.raw))
    throw InputError("Caliptra takes only " + wanted.name + ", and it is a key of " + key.description());
  return bare_lms_public_key(key);
}

Bytes raw_public_key(KeyTrees& trees) { return trees.key().public_key.raw; }

constexpr std::array all_formats = {
    Format{.name = "pem", .encode_public = encode_pem, .extension = ".pem", .takes_prehash = true},
    Format{.name = "der",
           .encode_public = encode_der,
           .extension = ".der",
           .is_binary = true,
           .takes_prehash = true},
    Format{.name = "raw",
           .encode_public = encode_raw,
           .extension = ".bin",
           .is_binary = true,
           .can_be_bare = true},
    Format{
        .name = "c", .encode_public = encode_c, .extension = ".h", .can_be_bare = true, .takes_symbol = true},
    Format{.name = "botan-public",
           .encode_public = encode_botan_public,
           .extension = ".botan.pem",
           .takes_prehash = true},
    Format{.name = "caliptra",
           .encode_public = encode_caliptra,
           .extension = ".caliptra.bin",
           .is_binary = true},
    Format{.name = "opentitan", .encode_public = encode_opentitan, .extension = ".pub.pem"},
    Format{.name = "opentitan-c",
           .encode_public = encode_opentitan_c,
           .extension = ".spx.h",
           .takes_symbol = true},
    Format{"xmss-reference", why_not_reference, xmss_for_reference, read_xmss_reference},
    Format{"xmss-reference-fast", why_not_fast_reference, encode_fast_reference, read_xmss_reference_fast},
    Format{"liboqs", why_not_liboqs, encode_fast_reference, read_xmss_reference_fast},
    Format{"wolfssl", why_not_wolfssl, encode_wolfssl, read_wolfssl},
    Format{.name = "hash-sigs",
           .why_not = why_not_hash_sigs,
           .encode = hss_for_hash_sigs,
           .decode = read_hash_sigs,
           .encode_cache = hash_sigs_aux,
           .cache_extension = ".aux"},
    Format{.name = "pyhsslms",
           .why_not = why_not_pyhsslms,
           .encode = hss_for_pyhsslms,
           .decode = read_pyhsslms,
           .encode_cache = raw_public_key,
           .cache_extension = ".pub"},
    Format{.name = "botan",
           .why_not = why_not_botan,
           .encode = encode_botan,
           .decode = read_pkcs8,
           .is_pkcs8 = true,
           .as_pem = true},
    Format{.name = "bouncycastle",
           .why_not = why_not_bouncy_castle,
           .encode = encode_bouncy_castle,
           .decode = read_pkcs8,
           .is_pkcs8 = true},
    Format{.name = "pkcs8",
           .why_not = why_not_pkcs8,
           .encode = encode_pkcs8,
           .decode = read_pkcs8,
           .is_pkcs8 = true,
           .as_pem = true},
    Format{"fips-205", why_not_fips_205, encode_fips_205, read_fips_205},
    Format{"opentitan-private", why_not_opentitan, encode_opentitan_private, read_opentitan},
};

}  // namespace

std::span<const Format> formats() { return all_formats; }

const Format& find_format(std::string_view name) {
  std::array<std::vector<std::string>, 2> names;
  for (const Format& format : all_formats) {
    if (format.name == name) return format;
    names.at(format.is_private() ? 1 : 0).emplace_back(format.name);
  }
  throw InputError("unknown format " + in_quotes(name) + "; for the public key choose " +
                   joined(names[0], ", ") + ", and for the private key " + joined(names[1], ", "));
}

SecretBytes encode_private_key(const Format& format, KeyTrees& trees, std::uint64_t next_index, bool der) {
  const StackWiper wiper;
  const ParameterSet& set = trees.key().set();
  if (const std::string cause = format.why_not(set, next_index); !cause.empty()) throw InputError(cause);
  trees.top().require_seed_of(set.stateful() ? LayerPlace(set, 0, next_index).leaf : 0);
  const SecretBytes encoded = format.encode(trees, next_index);
  return format.as_pem && !der ? private_pem(encoded) : encoded;
}

}  // namespace hashgrove
