// FIPS 205, as written.
#include <algorithm>
#include <array>
#include <cmath>

#include "host/reference/hasher.hpp"
#include "host/reference/tree.hpp"
#include "kernels/secret.hpp"

namespace hashgrove::reference {
namespace {

constexpr unsigned lg_w = 4;
constexpr unsigned w = 1U << lg_w;

// FIPS 205, 4.2, and table 1.
class Address {
 public:
  enum class Type : std::uint8_t { wots_hash = 0, wots_pk = 1, tree = 2, wots_prf = 5 };

  Address(const TreeJob& job, Type type) {
    to_byte(job.layer, field(0, 4));
    to_byte(job.tree, field(4, 16));
    to_byte(static_cast<std::uint64_t>(type), field(16, 20));
  }

  void set_key_pair_address(std::uint64_t i) { to_byte(i, field(20, 24)); }
  void set_chain_address(std::uint64_t i) { to_byte(i, field(24, 28)); }
  void set_tree_height(std::uint64_t i) { to_byte(i, field(24, 28)); }
  void set_hash_address(std::uint64_t i) { to_byte(i, field(28, 32)); }
  void set_tree_index(std::uint64_t i) { to_byte(i, field(28, 32)); }

  [[nodiscard]] ByteView bytes() const { return bytes_; }

  // FIPS 205, 11.2: ADRS[3] || ADRS[8:16] || ADRS[19] || ADRS[20:32].
  [[nodiscard]] std::array<std::uint8_t, 22> compressed() const {
    std::array<std::uint8_t, 22> result{bytes_[3]};
    std::ranges::copy(bytes().subspan(8, 8), &result[1]);
    std::ranges::copy(bytes().subspan(19, 13), &result[9]);
    return result;
  }

 private:
  std::span<std::uint8_t> field(std::size_t first, std::size_t end) {
    return std::span(bytes_).subspan(first, end - first);
  }

  std::array<std::uint8_t, 32> bytes_{};
};

/// F, H, T and PRF differ only in their hash and in what they are given (FIPS 205, 11.1 and 11.2).
class TweakableHash {
 public:
  TweakableHash(HashId hash, ByteView pk_seed) : id_(hash), pk_seed_(pk_seed), hash_(hash, pk_seed.size()) {}

  Value operator()(const Address& address, ByteView m, ByteView more = {}) {
    if (id_ == HashId::shake256) return hash_({pk_seed_, address.bytes(), m, more});
    static constexpr std::array<std::uint8_t, 128> zeros{};
    const std::size_t block_bytes = id_ == HashId::sha256 ? 64 : 128;
    return hash_(
        {pk_seed_, ByteView(zeros).first(block_bytes - pk_seed_.size()), address.compressed(), m, more});
  }

 private:
  HashId id_;
  ByteView pk_seed_;
  Hasher hash_;
};

class SlhDsaTree final : public Tree {
 public:
  SlhDsaTree(TreeKind kind, const TreeJob& job)
      : n_(kind.node_bytes),
        job_(job),
        f_and_prf_(kind.hash, {job.public_seed, n_}),
        h_and_t_(kind.hash == HashId::sha256 && n_ > 16 ? HashId::sha512 : kind.hash, {job.public_seed, n_}) {
  }

  // FIPS 205, algorithm 9, for z = 0.
  Bytes leaf(std::uint32_t index) override {
    const StackWiper wiper;
    return to_node(wots_pk_gen(index));
  }

  // FIPS 205, algorithm 9, for z > 0.
  Bytes parent(unsigned level, std::uint32_t index, ByteView left, ByteView right) override {
    Address address(job_, Address::Type::tree);
    address.set_tree_height(level);
    address.set_tree_index(index);
    return to_node(h_and_t_(address, left, right));
  }

 private:
  [[nodiscard]] Bytes to_node(const Value& value) const { return {value.data(), value.data() + n_}; }

  // FIPS 205, equations 5.2 to 5.4.
  [[nodiscard]] std::size_t len() const {
    const std::size_t len_1 = (8 * n_ + lg_w - 1) / lg_w;
    return len_1 + static_cast<std::size_t>(std::log2(len_1 * (w - 1)) / lg_w) + 1;
  }

  // FIPS 205, algorithm 5.
  Value chain(Value tmp, unsigned i, unsigned s, Address address) {
    for (unsigned j = i; j < i + s; ++j) {
      address.set_hash_address(j);
      tmp = f_and_prf_(address, {tmp.data(), n_});
    }
    return tmp;
  }

  // FIPS 205, algorithm 6. Not inlined, so that its secrets lie where leaf() wipes.
  [[gnu::noinline]] Value wots_pk_gen(std::uint32_t key_pair) {
    Address address(job_, Address::Type::wots_hash);
    Address sk_address(job_, Address::Type::wots_prf);
    Address pk_address(job_, Address::Type::wots_pk);
    for (Address* each : {&address, &sk_address, &pk_address}) each->set_key_pair_address(key_pair);
    Bytes tmp;
    for (std::size_t i = 0, count = len(); i < count; ++i) {
      sk_address.set_chain_address(i);
      address.set_chain_address(i);
      const Value end = chain(f_and_prf_(sk_address, {job_.secret_seed, n_}), 0, w - 1, address);
      tmp.insert(tmp.end(), end.data(), end.data() + n_);
    }
    return h_and_t_(pk_address, tmp);
  }

  std::size_t n_;
  const TreeJob& job_;
  TweakableHash f_and_prf_;
  TweakableHash h_and_t_;
};

}  // namespace

std::unique_ptr<Tree> make_slh_dsa_tree(TreeKind kind, const TreeJob& job) {
  return std::make_unique<SlhDsaTree>(kind, job);
}

}  // namespace hashgrove::reference
