// The independent witness: plain transcriptions of the standards on OpenSSL's hashes. Nothing in this
// folder may share hashing, addressing or tree code with kernels/, since shared code shares its bugs.
#pragma once

#include <cstdint>
#include <memory>

#include "kernels/backend.hpp"
#include "kernels/chain_backend.hpp"

namespace hashgrove::reference {

/// The tree that a job is part of. Indices count from the left edge of the whole tree. It reads the
/// job's seeds in place, and serves one thread.
class Tree {
 public:
  Tree() = default;
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;
  virtual ~Tree() = default;

  virtual Bytes leaf(std::uint32_t index) = 0;
  virtual Bytes parent(unsigned level, std::uint32_t index, ByteView left, ByteView right) = 0;

  /// What a leaf's one-time key reveals for `digits`. It leaves secrets on the stack.
  virtual Bytes sign(std::uint32_t index, ByteView digits) = 0;
  /// The leaf that such values lead to.
  virtual Bytes leaf_from_signature(std::uint32_t index, ByteView digits, ByteView values) = 0;
};

std::unique_ptr<Tree> make_tree(TreeKind kind, const TreeJob& job);

// What it chooses from, one in each scheme's file.
std::unique_ptr<Tree> make_xmss_tree(TreeKind kind, const TreeJob& job);
std::unique_ptr<Tree> make_lms_tree(TreeKind kind, const TreeJob& job);
std::unique_ptr<Tree> make_slh_dsa_tree(TreeKind kind, const TreeJob& job);
std::unique_ptr<Tree> make_fors_tree(TreeKind kind, const TreeJob& job);

/// One request uses one thread; `threads` is how many the back end asks to be given at once.
std::unique_ptr<Backend> make_backend(unsigned threads);

std::unique_ptr<ChainBackend> make_chain_backend();

}  // namespace hashgrove::reference
