#include "host/ledger/group_signer.hpp"

#include "host/base/text.hpp"
#include "host/engine/parallel.hpp"
#include "host/ledger/activation.hpp"
#include "host/ledger/copies.hpp"

namespace hashgrove {

/// One key on its way. As its trees' store it keeps no cache, and holds the lower roots back for the group's
/// commit.
class GroupSigner::Pending final : public TreeStore {
 public:
  explicit Pending(GroupTask& its_task) : task(its_task) {}

  std::optional<Bytes> cached(const std::string& /*slot*/, std::uint64_t /*position*/) override {
    return std::nullopt;
  }
  void cache(const std::string& /*slot*/, std::uint64_t /*position*/, ByteView /*nodes*/) override {}
  bool commit_to_root(std::size_t depth, std::uint64_t tree, ByteView digest) override {
    roots.emplace_back(depth, tree, to_bytes(digest));
    return true;
  }

  /// Unless it has been refused. Only a refusal is kept as its outcome, and any other error ends the group.
  void attempt(const std::function<void()>& step) {
    try {
      if (!task.refusal) step();
    } catch (const InputError& error) {
      if (error.code == Code::ledger_damaged || error.code == Code::ledger_released ||
          error.code == Code::wrong_fragment)
        throw;
      task.refusal = error;
    }
  }

  GroupTask& task;
  std::uint64_t index = 0;
  std::optional<SigningKey> key;
  std::unique_ptr<KeyTrees> trees;
  std::vector<std::tuple<std::size_t, std::uint64_t, Bytes>> roots;
};

GroupSigner::GroupSigner(const Opener& opener, Path ledger, bool vouch_unused, const Hardware& hardware)
    : opener_(opener), ledger_path_(std::move(ledger)), vouch_unused_(vouch_unused), hardware_(hardware) {
  require_backend_name(hardware.backend);
}

bool GroupSigner::needs_activation(const Evidence& evidence) const {
  return vouch_unused_ && !evidence.entry();
}

void GroupSigner::choose_index(Pending& pending) {
  const StoredKey& key = pending.task.key;
  if (!ledger_ && (vouch_unused_ || Ledger::exists(ledger_path_)))
    ledger_ = std::make_unique<Ledger>(ledger_path_);
  pending.attempt([&] {
    const Evidence evidence(key, ledger_path_, ledger_.get());
    pending.index = needs_activation(evidence)
                        ? key.record().first_index()
                        : entry_to_sign_with(key, ledger_path_, evidence, 1).next_index;
  });
}

void GroupSigner::commit(std::span<const std::unique_ptr<Pending>> group) {
  std::vector<const StoredKey*> entered;
  std::vector<const StoredKey*> activated;
  const auto spend = [&](Pending& pending) {
    const StoredKey& key = pending.task.key;
    if (const Evidence evidence(key, *ledger_); needs_activation(evidence)) {
      ledger_->update(key.record(), {"activated"},
                      [&] { return entry_as_unused(key, *ledger_, Evidence(key, *ledger_)); });
      activated.push_back(&key);
      entered.push_back(&key);
    }
    ledger_->update(key.record(), {"reserved", {digest_for_history(pending.task.message)}}, [&] {
      LedgerEntry entry = entry_to_sign_with(key, ledger_path_, Evidence(key, *ledger_), 1);
      if (entry.next_index++ != pending.index)
        key.refuse("sign with", "it has signed meanwhile; run the command again");
      return entry;
    });
    if (entered.empty() || entered.back() != &key) entered.push_back(&key);
    for (const auto& [depth, tree, digest] : pending.roots) {
      if (!ledger_->tree_store(key.record())->commit_to_root(depth, tree, digest))
        refuse_other_root(depth, tree);
    }
  };
  ledger_->while_locked([&] {
    for (const std::unique_ptr<Pending>& pending : group) {
      if (pending->trees) pending->attempt([&] { spend(*pending); });
      // An error may have rolled the commit back, and with it the indices of the keys before this one.
      if (!ledger_->is_locked())
        throw MachineError("the ledger " + shown(ledger_path_) + " failed, and nothing was signed");
    }
  });
  follow_commit(entered, *ledger_);
  for (const StoredKey* key : activated) mark_unused_copies(*key, key->record().first_index());
}

// A key stays with one thread, since its trees keep that thread's back ends.
void GroupSigner::in_parallel(std::span<const std::unique_ptr<Pending>> group,
                              const std::function<void(Pending&, SigningBackends&)>& step) {
  for_each_in_parallel(backends_.size(), backends_.size(), [&](std::size_t thread) {
    for (std::size_t i = thread; i < group.size(); i += backends_.size())
      group[i]->attempt([&] { step(*group[i], *backends_[thread]); });
  });
}

void GroupSigner::sign(std::span<GroupTask> tasks) {
  // A single key, or a GPU, gets all threads to itself.
  const unsigned threads = thread_count({.threads = hardware_.threads});
  const std::size_t wanted = hardware_.backend == "cuda" || tasks.size() < 2 ? 1 : threads;
  if (backends_.size() < wanted) backends_.clear();
  while (backends_.size() < wanted)
    backends_.push_back(std::make_unique<SigningBackends>(
        wanted > 1 && hardware_.backend == "auto" ? "cpu" : hardware_.backend, wanted > 1 ? 1 : threads));

  std::vector<std::unique_ptr<Pending>> group;
  for (GroupTask& task : tasks) {
    if (task.key.set().is_counted()) throw std::invalid_argument("a counted key signs through a Signer");
    group.push_back(std::make_unique<Pending>(task));
    if (task.key.set().stateful()) choose_index(*group.back());
  }
  // The trees come first, so that a fault in them costs no index.
  in_parallel(group, [&](Pending& pending, SigningBackends& backends) {
    GroupTask& task = pending.task;
    if (!task.key.set().stateful()) {
      task.signature.bytes = sign_stateless(task.key.open(opener_), backends, task.message, task.how);
      return;
    }
    auto trees = std::make_unique<KeyTrees>(pending.key.emplace(task.key.open(opener_)),
                                            SigningContext{backends, &pending});
    trees->seek(pending.index);
    pending.trees = std::move(trees);
  });
  if (std::ranges::none_of(group, [](const auto& pending) { return pending->trees != nullptr; })) return;
  commit(group);
  in_parallel(group, [](Pending& pending, SigningBackends& /*backends*/) {
    GroupTask& task = pending.task;
    if (pending.trees)
      task.signature = {sign_at(*pending.trees, pending.index, task.message, task.how.form), pending.index};
  });
}

}  // namespace hashgrove
