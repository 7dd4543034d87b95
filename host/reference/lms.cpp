// RFC 8554 and RFC 9858, as written.
#include <array>
#include <cmath>

#include "host/reference/hasher.hpp"
#include "host/reference/tree.hpp"
#include "kernels/secret.hpp"

namespace hashgrove::reference {
namespace {

// RFC 8554, 3.1.2.
template <std::size_t Size>
std::array<std::uint8_t, Size> str(std::uint64_t x) {
  std::array<std::uint8_t, Size> bytes{};
  to_byte(x, bytes);
  return bytes;
}
constexpr auto u8str = str<1>;
constexpr auto u16str = str<2>;
constexpr auto u32str = str<4>;

// RFC 8554, 4.3 and 5.3.
constexpr std::uint64_t d_pblc = 0x8080;
constexpr std::uint64_t d_leaf = 0x8282;
constexpr std::uint64_t d_intr = 0x8383;

class LmsTree final : public Tree {
 public:
  LmsTree(TreeKind kind, const TreeJob& job)
      : n_(kind.node_bytes), w_(kind.digit_bits), job_(job), h_(kind.hash, n_) {}

  // RFC 8554, 5.3: T[r] for r >= 2^h.
  Bytes leaf(std::uint32_t index) override {
    const StackWiper wiper;
    const Value k = ots_public_key(index);
    return h_.to_node(h_({identifier(), u32str(node_number(0, index)), u16str(d_leaf), h_.view(k)}));
  }

  Bytes parent(unsigned level, std::uint32_t index, ByteView left, ByteView right) override {
    return h_.to_node(h_({identifier(), u32str(node_number(level, index)), u16str(d_intr), left, right}));
  }

 private:
  [[nodiscard]] ByteView identifier() const { return {job_.public_seed, 16}; }

  /// Leaf q is node 2^h + q, and the children of node r are 2r and 2r + 1.
  [[nodiscard]] std::uint64_t node_number(unsigned level, std::uint64_t index) const {
    const std::uint64_t leftmost_leaf = (std::uint64_t{1} << job_.tree_height) + (index << level);
    return leftmost_leaf >> level;
  }

  // RFC 8554, appendix B.
  [[nodiscard]] std::size_t p() const {
    const double u = std::ceil(8.0 * static_cast<double>(n_) / w_);
    const double v = std::ceil((std::floor(std::log2((std::exp2(w_) - 1) * u)) + 1) / w_);
    return static_cast<std::size_t>(u + v);
  }

  // RFC 8554, appendix A.
  Value x(std::uint32_t q, std::size_t i) {
    return h_({identifier(), u32str(q), u16str(i), u8str(0xff), {job_.secret_seed, n_}});
  }

  // RFC 8554, algorithm 1. Not inlined, so that its secrets lie where leaf() wipes.
  [[gnu::noinline]] Value ots_public_key(std::uint32_t q) {
    Bytes y;
    for (std::size_t i = 0, count = p(); i < count; ++i) {
      Value tmp = x(q, i);
      for (unsigned j = 0; j < (1U << w_) - 1; ++j)
        tmp = h_({identifier(), u32str(q), u16str(i), u8str(j), h_.view(tmp)});
      y.insert(y.end(), tmp.data(), tmp.data() + n_);
    }
    return h_({identifier(), u32str(q), u16str(d_pblc), y});
  }

  std::size_t n_;
  unsigned w_;
  const TreeJob& job_;
  Hasher h_;
};

}  // namespace

std::unique_ptr<Tree> make_lms_tree(TreeKind kind, const TreeJob& job) {
  return std::make_unique<LmsTree>(kind, job);
}

}  // namespace hashgrove::reference
