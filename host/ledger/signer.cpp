#include "host/ledger/signer.hpp"

#include <unistd.h>

#include "host/base/stopping.hpp"
#include "host/base/text.hpp"
#include "host/ledger/signature_count.hpp"

namespace hashgrove {

namespace {

/// A key file that was copied or restored without its marker gets one again, where it can.
void restore_marker(const Evidence& evidence, const Ledger& ledger, std::uint64_t next_index) {
  try {
    if (!evidence.activation().exists())
      std::ignore = evidence.activation().leave_next(note_of(ledger, next_index));
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): its folder is read-only, or it has none
  }
}

}  // namespace

std::string digest_for_history(const Message& message) {
  Sha256Hasher hasher;
  message.subject().read([&](ByteView part) { hasher.add(part); });
  return to_hex(hasher.finish());
}

LedgerEntry entry_to_sign_with(const StoredKey& key, const Path& ledger, const Evidence& evidence,
                               std::uint64_t count) {
  const auto refuse = [&](const std::string& cause, Code code) { key.refuse("sign with", cause, code); };
  if (const Evidence::Cause cause = evidence.retired()) refuse(*cause + ", for good", Code::key_retired);
  if (const Evidence::Cause cause = evidence.exported())
    refuse(*cause + ", and signs only in the signer that got it", Code::key_exported);
  if (const std::optional<Note> doubt = evidence.not_in_charge())
    key.refuse("sign with", doubt->text, doubt->code, doubt->fields);
  const std::optional<LedgerEntry>& entry = evidence.entry();
  if (!entry) {
    const Evidence::Cause past = evidence.may_have_signed();
    key.refuse("sign with",
               "it is not in the ledger " + shown(ledger) +
                   (past ? ", and " + *past + ". Use its own ledger, or " + activate_past
                         : ", so it must be activated first"),
               past ? Code::key_in_doubt : Code::key_inactive,
               past ? Fields{{"own_ledger", "elsewhere"}} : Fields());
  }
  if (count > 0) require_signatures_left(key, entry->signatures_left(), count);
  return *entry;
}

Signer::Signer(StoredKey key, const Opener& opener, const Path& ledger, SigningBackends& backends,
               Events events)
    : stored_(std::move(key)),
      key_(stored_.open(opener)),
      ledger_path_(ledger),
      backends_(backends),
      events_(std::move(events)),
      process_(getpid()),
      had_markers_(!stored_.marker_folder().empty()) {
  if (key_.set().is_counted()) {
    ledger_ = std::make_unique<Ledger>(ledger);
    require_left(1);
    if (ledger_->signatures_counted(stored_.record()) == 0)
      events_.note("The ledger " + shown(ledger) + " has no count for this key, so it counts from 0.");
  }
  if (!key_.set().stateful()) return;
  if (ledger.empty() || Ledger::exists(ledger)) ledger_ = std::make_unique<Ledger>(ledger);
  const Evidence evidence(stored_, ledger, ledger_.get());
  entry_ = usable(evidence, 1);
  restore_marker(evidence, *ledger_, entry_->next_index);
  store_ = ledger_->tree_store(stored_.record());
  trees_ = std::make_unique<KeyTrees>(key_, SigningContext{backends, store_.get(), events_});
}

LedgerEntry Signer::usable(const Evidence& evidence, std::uint64_t count) const {
  const auto refuse = [&](const std::string& cause, Code code) { stored_.refuse("sign with", cause, code); };
  if (had_markers_ && !evidence.activation().is_possible())
    refuse("its file has gone, and with it the markers by which another ledger would be noticed",
           Code::file_unusable);
  return entry_to_sign_with(stored_, ledger_path_, evidence, count);
}

void Signer::require_own_process() const {
  if (getpid() != process_)
    throw InputError("a Signer cannot be used after a fork, which copies its indices");
}

void Signer::note_signature(std::uint64_t index) const {
  if (entry_ && index >= entry_->next_index) hashgrove::note_signature(stored_, *ledger_, index);
}

void Signer::require_left(std::uint64_t count) const {
  if (key_.set().stateful()) std::ignore = usable(Evidence(stored_, *ledger_), count);
  if (key_.set().is_counted())
    require_signatures_left(stored_, counted_signatures_left(stored_, ledger_.get()), count);
}

void Signer::reserve(std::uint64_t count) { spend(count, {}); }

void Signer::reserve_for(std::span<const Message> messages) {
  std::vector<std::string> digests;
  for (const Message& message : messages) {
    try {
      digests.push_back(digest_for_history(message));
    } catch (const InputError&) {
      digests.emplace_back();  // It concerns that message alone, and comes again in its turn.
    }
  }
  spend(digests.size(), digests);
}

void Signer::spend(std::uint64_t count, const std::vector<std::string>& digests) {
  if (!key_.set().stateful() || count == 0) return;
  require_own_process();
  // The trees come first, so that a fault in them, or giving up on a long wait, costs no index.
  trees_->seek(usable(Evidence(stored_, *ledger_), count).next_index);
  end_if_stopped(events_.should_stop);
  const LedgerEntry after =
      update_entry(stored_, *ledger_, {"reserved", digests}, [&](const Evidence& evidence) {
        LedgerEntry entry = usable(evidence, count);
        entry.next_index += count;
        return entry;
      });
  entry_ = after;
  end_reserved_ = after.next_index;
  next_reserved_ = end_reserved_ - count;
  is_in_history_.clear();
  for (const std::string& digest : digests) is_in_history_.push_back(!digest.empty());
}

Signature Signer::sign(const Message& message, const SignOptions& options) {
  if (!key_.set().stateful())
    return {value_of(std::move(sign_together({&message, 1}, options).front())), std::nullopt};
  require_own_process();
  require_fit(options.form, key_.set());
  if (next_reserved_ == end_reserved_) {
    spend(1, {digest_for_history(message)});
  } else if (is_in_history_.empty()) {
    // A block from reserve() may be held for long, and the key may have been retired or handed over since.
    std::ignore = usable(Evidence(stored_, *ledger_), 0);
    end_if_stopped(events_.should_stop);
  }
  const std::uint64_t index = next_reserved_++;
  const bool is_entered = !is_in_history_.empty() && is_in_history_.front();
  if (!is_in_history_.empty()) is_in_history_.pop_front();
  if (!is_entered) ledger_->record_signature(stored_.record(), index, digest_for_history(message));
  return {sign_at(*trees_, index, message, options.form), index};
}

std::vector<SignatureOrRefusal> Signer::sign_together(std::span<const Message> messages,
                                                      const SignOptions& options) {
  require_own_process();
  require_fit(options.form, key_.set());
  if (key_.set().is_counted()) count_left_ = count_signatures(stored_, *ledger_, messages.size());
  return hashgrove::sign_together(key_, backends_, messages, options, events_);
}

}  // namespace hashgrove
