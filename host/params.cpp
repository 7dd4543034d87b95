#include "host/params.hpp"

#include <openssl/pem.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "host/util/openssl.hpp"
#include "host/util/text.hpp"
#include "kernels/errors.hpp"

namespace hashgrove {
namespace {

// RFC 8391, 5.3 and 5.4, and SP 800-208, 5. Every hash comes in the same shapes, numbered in this order
// from the hash's first number.
struct XmssHash {
  std::string_view name;
  TreeKind kind;
  std::uint32_t first_xmss_number;
  std::uint32_t first_xmss_mt_number;
};
constexpr std::array xmss_hashes = {
    XmssHash{"SHA2", TreeKind::xmss_sha2_256, 0x01, 0x01},
    XmssHash{"SHA2", TreeKind::xmss_sha2_192, 0x0d, 0x21},
};
constexpr std::array xmss_heights = {10U, 16U, 20U};
constexpr std::array<std::array<unsigned, 2>, 8> xmss_mt_heights_and_layers = {
    {{20, 2}, {20, 4}, {40, 2}, {40, 4}, {40, 8}, {60, 3}, {60, 6}, {60, 12}}};

std::vector<ParameterSet> list_sets() {
  std::vector<ParameterSet> sets;
  for (const XmssHash& hash : xmss_hashes) {
    const auto name = [&](std::string family, const std::string& shape) {
      return family.append(hash.name) + "_" + shape + "_" +
             std::to_string(8 * traits_of(hash.kind).node_bytes);
    };
    std::uint32_t number = hash.first_xmss_number;
    for (const unsigned height : xmss_heights) {
      sets.push_back({name("XMSS-", std::to_string(height)), Family::xmss, number++, hash.kind, height, 1});
    }
    number = hash.first_xmss_mt_number;
    for (const auto& [height, layers] : xmss_mt_heights_and_layers) {
      const std::string shape = std::to_string(height) + "/" + std::to_string(layers);
      sets.push_back({name("XMSSMT-", shape), Family::xmss_mt, number++, hash.kind, height, layers});
    }
  }
  return sets;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t substituted = diagonal + (c == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({substituted, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::array<std::uint8_t, 4> big_endian(std::uint32_t value) {
  return {static_cast<std::uint8_t>(value >> 24), static_cast<std::uint8_t>(value >> 16),
          static_cast<std::uint8_t>(value >> 8), static_cast<std::uint8_t>(value)};
}

}  // namespace

// RFC 8391, 4.1.8 and 4.2.3: the index, r, a WOTS+ signature for each layer, and the paths.
std::size_t ParameterSet::signature_bytes() const {
  const std::size_t index_bytes = family == Family::xmss ? 4 : (total_height + 7) / 8;
  const std::size_t chains = 2 * node_bytes() + 3;
  return index_bytes + (1 + layers * chains + total_height) * node_bytes();
}

void ParameterSet::prepare_job(ByteView seed, std::uint32_t first_leaf, TreeJob& job) const {
  if (seed.size() != seed_bytes()) throw std::invalid_argument("the seed does not fit " + name);
  job =
      TreeJob{.secret_seed = {}, .public_seed = {}, .tree = 0, .layer = layers - 1, .first_leaf = first_leaf};
  std::ranges::copy(seed.first(node_bytes()), job.secret_seed);
  std::ranges::copy(seed.last(node_bytes()), job.public_seed);
}

// RFC 8391, 4.1.7.
Bytes ParameterSet::public_key(ByteView seed, ByteView root) const {
  Bytes key = to_bytes(big_endian(number));
  for (const ByteView part : {root, seed.last(node_bytes())}) key.insert(key.end(), part.begin(), part.end());
  return key;
}

bool ParameterSet::fits(ByteView public_key) const {
  return public_key.size() == public_key_bytes() &&
         std::ranges::equal(public_key.first(4), big_endian(number));
}

const std::vector<ParameterSet>& parameter_sets() {
  static const std::vector<ParameterSet> sets = list_sets();
  return sets;
}

const ParameterSet& find_parameter_set(std::string_view name) {
  constexpr std::size_t longest_compared = 100;
  const std::string wanted = ascii_upper(trimmed(name).substr(0, longest_compared));
  const auto& sets = parameter_sets();
  if (const auto found = std::ranges::find(sets, wanted, &ParameterSet::name); found != sets.end())
    return *found;

  // A slash means layers. The single tree of the same height is spelt alike, but is far more work.
  const bool layered = wanted.find('/') != std::string::npos;
  const auto distance = [&](const ParameterSet& set) {
    return std::pair(layered && set.layers == 1, edit_distance(wanted, set.name));
  };
  throw InputError("unknown or unsupported parameter set " + in_quotes(name) + "; the nearest is " +
                   std::ranges::min_element(sets, {}, distance)->name +
                   " ('hashgrove params' lists them all)");
}

std::string public_key_pem(const ParameterSet& set, ByteView public_key) {
  constexpr const char* doing = "encoding a public key";
  const char* oid = set.family == Family::xmss ? "1.3.6.1.5.5.7.6.34" : "1.3.6.1.5.5.7.6.35";
  const Owned<X509_PUBKEY, X509_PUBKEY_free> info(check_openssl(X509_PUBKEY_new(), doing));
  // Both calls hand their objects over to `info`.
  check_openssl(X509_PUBKEY_set0_param(info.get(), check_openssl(OBJ_txt2obj(oid, 1), doing), V_ASN1_UNDEF,
                                       nullptr, nullptr, 0) == 1,
                doing);
  void* bits = check_openssl(OPENSSL_memdup(public_key.data(), public_key.size()), doing);
  X509_PUBKEY_set0_public_key(info.get(), static_cast<unsigned char*>(bits),
                              static_cast<int>(public_key.size()));

  const Bio pem = writing_bio();
  check_openssl(PEM_write_bio_X509_PUBKEY(pem.get(), info.get()) == 1, doing);
  return std::string(as_text(contents_of(pem.get())));
}

}  // namespace hashgrove
