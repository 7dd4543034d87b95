// The trees of a stateful key that one signature passes through, one in each layer.
#pragma once

#include "host/signing/signing_tree.hpp"

namespace hashgrove {

/// What one tree adds to a signature.
struct TreeSignature {
  Bytes values;  // of the one-time key's chains
  Bytes path;
};

/// The MismatchError for a lower tree whose root is not the one in a TreeStore.
[[noreturn]] void refuse_other_root(std::size_t depth, std::uint64_t tree);

/// It keeps no count: whoever calls sign() must never give it an index twice. Depth 0 is the top layer.
class KeyTrees {
 public:
  /// The key must outlive it.
  KeyTrees(const SigningKey& key, SigningContext context) : key_(key), context_(std::move(context)) {}
  KeyTrees(const KeyTrees&) = delete;
  KeyTrees& operator=(const KeyTrees&) = delete;

  [[nodiscard]] const SigningKey& key() const { return key_; }

  /// The top tree alone, which needs no seek().
  SigningTree& top();

  /// Gets all that the signature of `index` needs and that does not depend on the message.
  void seek(std::uint64_t index);

  // These are about the index last sought.
  [[nodiscard]] std::uint64_t index() const { return index_; }
  [[nodiscard]] std::uint32_t leaf(std::size_t depth) const {
    return LayerPlace(key_.set(), depth, index_).leaf;
  }
  SigningTree& tree(std::size_t depth) { return trees_.at(depth); }
  /// How the tree at `depth` signs the one below it.
  [[nodiscard]] const TreeSignature& link(std::size_t depth) const { return links_.at(depth); }
  /// How the bottom tree signs a message's digest.
  TreeSignature sign(ByteView digest) { return sign_with(trees_.size() - 1, digest); }

 private:
  TreeSignature sign_with(std::size_t depth, ByteView digest);
  TreeSignature link_to(SigningTree& child);
  [[nodiscard]] Bytes link_digest(const SigningTree& child, ByteView root) const;
  [[nodiscard]] bool vouches_for(const TreeSignature& link, const SigningTree& child, ByteView root) const;

  const SigningKey& key_;
  SigningContext context_;
  std::uint64_t index_ = 0;
  std::vector<SigningTree> trees_;  // from the top, as far as they are linked
  std::vector<TreeSignature> links_;
};

}  // namespace hashgrove
