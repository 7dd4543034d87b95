#include "host/params.hpp"

#include <openssl/pem.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <stdexcept>

#include "host/util/openssl.hpp"
#include "host/util/text.hpp"

namespace hashgrove {

std::vector<std::string> Listings::names() const {
  std::vector<std::string> all;
  if (sp_800_208) all.emplace_back("SP 800-208");
  if (fips_205) all.emplace_back("FIPS 205");
  if (cnsa_2_0) all.emplace_back("CNSA 2.0");
  return all;
}

unsigned ParameterSet::total_height() const {
  unsigned total = 0;
  for (const Layer& layer : layers) total += layer.height;
  return total;
}

// A power of two is exact as a double.
std::string ParameterSet::signature_count_in_decimal() const {
  return std::format("{:.0f}", std::ldexp(1.0, static_cast<int>(signature_count_bits())));
}

bool ParameterSet::makes_the_keys_of(const ParameterSet& other) const {
  return kind == other.kind && tree_height() == other.tree_height() && layers.size() == other.layers.size() &&
         layout.prefix == other.layout.prefix;
}

void ParameterSet::prepare_job(ByteView seed, std::uint32_t first_leaf, TreeJob& job) const {
  if (seed.size() != seed_bytes()) throw std::invalid_argument("the seed does not fit " + name);
  job = TreeJob{.secret_seed = {},
                .public_seed = {},
                .tree = 0,
                .layer = static_cast<std::uint32_t>(layers.size() - 1),
                .first_leaf = first_leaf,
                .tree_height = tree_height()};
  std::ranges::copy(seed.first(node_bytes()), job.secret_seed);
  std::ranges::copy(seed.last(layout.public_seed_bytes), job.public_seed);
}

Bytes ParameterSet::public_key(ByteView seed, ByteView root) const {
  const ByteView public_seed = seed.last(layout.public_seed_bytes);
  Bytes key = layout.prefix;
  for (const ByteView part : {layout.root_first ? root : public_seed, layout.root_first ? public_seed : root})
    key.insert(key.end(), part.begin(), part.end());
  return key;
}

ByteView ParameterSet::root_of(ByteView public_key) const {
  return public_key.subspan(layout.prefix.size() + (layout.root_first ? 0 : layout.public_seed_bytes),
                            node_bytes());
}

bool ParameterSet::fits(ByteView public_key) const {
  return public_key.size() == public_key_bytes() &&
         std::ranges::equal(public_key.first(layout.prefix.size()), layout.prefix);
}

std::string public_key_pem(const ParameterSet& set, ByteView public_key) {
  constexpr const char* doing = "encoding a public key";
  const Owned<X509_PUBKEY, X509_PUBKEY_free> info(check_openssl(X509_PUBKEY_new(), doing));
  // Both calls hand their objects over to `info`.
  check_openssl(
      X509_PUBKEY_set0_param(info.get(), check_openssl(OBJ_txt2obj(set.layout.oid.c_str(), 1), doing),
                             V_ASN1_UNDEF, nullptr, nullptr, 0) == 1,
      doing);
  void* bits = check_openssl(OPENSSL_memdup(public_key.data(), public_key.size()), doing);
  X509_PUBKEY_set0_public_key(info.get(), static_cast<unsigned char*>(bits),
                              static_cast<int>(public_key.size()));

  const Bio pem = writing_bio();
  check_openssl(PEM_write_bio_X509_PUBKEY(pem.get(), info.get()) == 1, doing);
  return std::string(as_text(contents_of(pem.get())));
}

}  // namespace hashgrove
