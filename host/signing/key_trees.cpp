#include "host/signing/key_trees.hpp"

#include <format>

#include "host/base/text.hpp"
#include "host/base/wire.hpp"
#include "host/signing/lms_keys.hpp"

namespace hashgrove {

void refuse_other_root(std::size_t depth, std::uint64_t tree) {
  throw MismatchError(
      std::format("tree {} at depth {} has another root now than the one in the ledger, and signing both "
                  "would allow forgery. A computation went wrong, now or then, or the ledger is damaged. "
                  "If it happens on another machine too, stop using this key or share",
                  tree, depth));
}

SigningTree& KeyTrees::top() {
  if (trees_.empty()) trees_.emplace_back(key_, context_, 0, 0);
  return trees_.front();
}

void KeyTrees::seek(std::uint64_t index) {
  const ParameterSet& set = key_.set();
  if (index >= set.index_count()) throw std::invalid_argument("the index lies outside " + set.name);
  index_ = index;
  top();
  while (trees_.back().number() != LayerPlace(set, trees_.size() - 1, index).tree) {
    trees_.pop_back();
    links_.pop_back();
  }
  while (trees_.size() < set.layers.size()) {
    SigningTree child(key_, context_, trees_.size(), index);
    links_.push_back(link_to(child));
    trees_.push_back(std::move(child));
  }
  trees_.back().path(leaf(trees_.size() - 1));
}

TreeSignature KeyTrees::sign_with(std::size_t depth, ByteView digest) {
  SigningTree& signer = trees_.at(depth);
  const TreeKind kind = signer.layer().kind;
  const SecretVector<TreeJob> job = signer.job();
  const Bytes digits = winternitz_digits(kind, digest);
  const OneTimeUse use{job.data(), leaf(depth), digits};
  return {context_.backends.chains().reveal(kind, {&use, 1}), signer.path(use.leaf)};
}

// A one-time key that signs two different roots allows forgery. So it signs only a root that two back ends
// agree on, and that is on record; what the record says is never signed, since it may be damaged.
TreeSignature KeyTrees::link_to(SigningTree& child) {
  const std::size_t depth = trees_.size();
  const std::string slot = std::format("depth {}, root and its signature", depth);
  TreeStore* store = context_.store;
  if (const std::optional<Bytes> kept =
          store != nullptr ? store->cached(slot, child.number()) : std::nullopt) {
    const auto& [kind, height] = trees_.back().layer();
    FieldReader fields(*kept);
    const ByteView root = fields.take(kind.node_bytes);
    TreeSignature link{to_bytes(fields.take(std::size_t{chain_count(kind)} * kind.node_bytes)),
                       to_bytes(fields.take(std::size_t{height} * kind.node_bytes))};
    if (!fields.overrun() && fields.rest().empty() && vouches_for(link, child, root)) {
      child.trust_root(root);
      return link;
    }
    context_.events.warn("A lower tree's signature in the ledger's cache is damaged, and is made again.");
  }

  child.build_root();
  const Bytes digest = link_digest(child, child.root());
  if (link_digest(child, child.root()) != digest)
    throw MismatchError(
        "a lower tree's root gave two different digests, and was not signed; have this machine tested");
  if (store != nullptr && !store->commit_to_root(depth, child.number(), digest))
    refuse_other_root(depth, child.number());
  TreeSignature link = sign_with(depth - 1, digest);
  if (!vouches_for(link, child, child.root()))
    throw MismatchError(
        "the signature of a lower tree does not verify, and was dropped; have this machine tested");
  Bytes kept;
  append(kept, {child.root(), link.values, link.path});
  if (store != nullptr) store->cache(slot, child.number(), kept);
  return link;
}

Bytes KeyTrees::link_digest(const SigningTree& child, ByteView root) const {
  if (key_.set().family != Family::hss) return to_bytes(root);
  const TreeKind kind = trees_.back().layer().kind;
  const SecretVector<TreeJob> parent = trees_.back().job();
  const std::uint32_t q = leaf(trees_.size() - 1);
  return lms_message_digest(kind, parent[0], q, lms_randomizer(kind, parent[0], q),
                            Message(lms_public_key(child.layer(), child.job()[0], root)));
}

bool KeyTrees::vouches_for(const TreeSignature& link, const SigningTree& child, ByteView root) const {
  const SigningTree& parent = trees_.back();
  const SecretVector<TreeJob> job = parent.job();
  const Bytes digits = winternitz_digits(parent.layer().kind, link_digest(child, root));
  const Opening opening{{job.data(), leaf(trees_.size() - 1), digits}, link.values, link.path};
  return std::ranges::equal(context_.backends.chains().roots(parent.layer().kind, {&opening, 1}),
                            parent.root());
}

}  // namespace hashgrove
