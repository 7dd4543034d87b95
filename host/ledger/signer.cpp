#include "host/ledger/signer.hpp"

#include <unistd.h>

#include <format>
#include <stdexcept>

#include "host/util/text.hpp"

namespace hashgrove {

namespace {

/// A key file that was copied or restored without its marker gets one again, where it can.
bool restore_marker(const StoredKey& key, const Ledger& ledger, std::uint64_t next_index) {
  try {
    const Marker marker = key.activation();
    return marker.exists() || marker.leave_next(ledger, next_index);
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

Signer::Signer(StoredKey key, const Identity& identity, const Path& ledger, SigningBackends& backends,
               SigningObserver observer)
    : stored_(std::move(key)),
      key_(stored_.open(identity)),
      ledger_path_(ledger),
      backends_(backends),
      process_(getpid()),
      had_markers_(stored_.activation().is_possible()) {
  if (!key_.set().stateful()) return;
  if (ledger.empty() || Ledger::exists(ledger)) ledger_ = std::make_unique<Ledger>(ledger);
  entry_ = usable(ledger_ ? ledger_->find(stored_.record()) : std::nullopt, 1);
  restore_marker(stored_, *ledger_, entry_->next_index);
  store_ = ledger_->tree_store(stored_.record());
  trees_ = std::make_unique<KeyTrees>(key_, Workshop{backends, store_.get(), std::move(observer)});
}

LedgerEntry Signer::usable(const std::optional<LedgerEntry>& entry, std::uint64_t count) const {
  const auto refuse = [&](const std::string& cause) { stored_.refuse("sign with", cause); };
  if (had_markers_ && !stored_.activation().is_possible())
    refuse("its file has gone, and with it the markers by which another ledger would be noticed");
  const Obstacles obstacles = stored_.obstacles(ledger_path_, ledger_.get(), entry);
  if (obstacles.exported) refuse(*obstacles.exported + ", and signs only in the signer that got it");
  if (obstacles.other_ledger) refuse(*obstacles.other_ledger);
  if (!entry) {
    stored_.refuse("sign with", "it is not in the ledger " + shown(ledger_path_) +
                                    ". If it has never signed, run 'hashgrove activate' on it with --unused");
  }
  if (entry->signatures_left() == 0) refuse("it is exhausted: every one of its indices has been used");
  if (entry->signatures_left() < count) {
    refuse(std::format("it has only {} left, and {} are wanted. None was made",
                       counted(entry->signatures_left(), "signature"), count));
  }
  return *entry;
}

void Signer::require_own_process() const {
  if (getpid() != process_)
    throw InputError("a Signer cannot be used after a fork, which copies its indices");
}

void Signer::reserve(std::uint64_t count) {
  if (!ledger_ || count == 0) return;
  require_own_process();
  // The trees come first, so that a fault in them, or giving up on a long wait, costs no index.
  trees_->seek(usable(ledger_->find(stored_.record()), count).next_index);
  const LedgerEntry after = ledger_->update(stored_.record(), [&](const std::optional<LedgerEntry>& before) {
    LedgerEntry entry = usable(before, count);
    entry.next_index += count;
    return entry;
  });
  entry_ = after;
  end_reserved_ = after.next_index;
  next_reserved_ = end_reserved_ - count;
}

Signature Signer::sign(const Message& message, const SignOptions& options) {
  if (!ledger_) return {sign_stateless(key_, backends_, message, options), std::nullopt};
  require_own_process();
  options.form.require_fit(key_.set());
  if (next_reserved_ == end_reserved_) reserve(1);
  const std::uint64_t index = next_reserved_++;
  return {sign_at(*trees_, index, message, options.form), index};
}

}  // namespace hashgrove
