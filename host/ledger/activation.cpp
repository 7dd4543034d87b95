#include "host/ledger/activation.hpp"

#include <format>

#include "host/util/text.hpp"

namespace hashgrove {
namespace {

class Activation {
 public:
  Activation(const StoredKey& key, const Path& ledger, std::uint64_t next, bool as_unused,
             const std::function<void(const std::string&)>& warn)
      : key_(key), ledger_(ledger), next_(next), as_unused_(as_unused), warn_(warn) {}

  [[nodiscard]] LedgerEntry run() const {
    return ledger_.update(key_.record(), [&](const std::optional<LedgerEntry>& entry) {
      const Obstacles obstacles = key_.obstacles(ledger_.path(), &ledger_, entry);
      if (obstacles.exported) refuse_exported(*obstacles.exported);
      // A key that has moved to another ledger may come back, further on.
      if (entry && (as_unused_ || !obstacles.other_ledger || next_ < entry->next_index)) {
        key_.refuse("activate", std::format("it is in the ledger {} already, with next index {} and {} left",
                                            shown(ledger_.path()), entry->next_index,
                                            counted(entry->signatures_left(), "signature")));
      }
      // The marker is durable before the entry, so that no key is ever active without one. An export through
      // another ledger also leaves its own and then looks for this one, so at least one of the two gives way.
      const std::optional<Path> marker = leave_marker();
      if (const Marker exported = key_.exportation(); exported.exists()) {
        if (marker) remove(*marker);
        refuse_exported(exported.says());
      }
      return LedgerEntry{key_.record().first_index(), key_.record().end_index(), next_, ""};
    });
  }

 private:
  [[noreturn]] void refuse_exported(const std::string& cause) const {
    key_.refuse("activate", cause + ", and only the signer that got it knows its next index");
  }

  /// A reason to doubt that this is the key's only ledger, which only --from overrules.
  void doubt(const std::string& cause) const {
    if (as_unused_) {
      key_.refuse("activate", cause +
                                  ". If it will sign through no other ledger, give --from with an index "
                                  "above every one that it has used");
    }
    if (warn_) warn_("Take care: " + cause + ". From now on this key must sign through no other ledger.");
  }

  [[nodiscard]] std::optional<Path> leave_marker() const {
    const Marker earlier = key_.activation();
    if (earlier.exists()) {
      doubt(earlier.says());
    } else if (const Marker unvouched = key_.unvouched(); unvouched.exists()) {
      doubt(unvouched.says());
    }
    std::optional<Path> left;
    try {
      left = earlier.leave_next(ledger_, next_);
    } catch (const InputError& error) {
      const std::string cause = std::string("no marker can be left beside it (") + error.what() + ")";
      if (earlier.exists())
        key_.refuse("activate",
                    cause + " to follow the earlier one; move the key and its markers to another folder");
      doubt(cause + ", so another ledger would not notice");
      return std::nullopt;
    }
    if (!left) key_.refuse("activate", "it has just been activated in another ledger");
    return left;
  }

  const StoredKey& key_;
  Ledger ledger_;
  std::uint64_t next_;
  bool as_unused_;
  const std::function<void(const std::string&)>& warn_;
};

}  // namespace

LedgerEntry activate(const StoredKey& key, const Identity& identity, const Path& ledger,
                     std::optional<std::uint64_t> from, const std::function<void(const std::string&)>& warn) {
  const v1::KeyRecord& record = key.record();
  if (!key.set().stateful()) key.refuse("activate", "SLH-DSA keeps no state, and signs without a ledger");
  std::ignore = key.open(identity);
  const std::uint64_t next = from.value_or(record.first_index());
  if (next < record.first_index() || next >= record.end_index()) {
    key.refuse("activate", std::format("index {} is not one of its own, which are {} to {}", next,
                                       record.first_index(), record.end_index() - 1));
  }
  return Activation(key, ledger, next, !from, warn).run();
}

}  // namespace hashgrove
