#include "api/signature_supply.hpp"

#include "host/base/stopping.hpp"
#include "host/engine/tiled_build.hpp"

namespace hashgrove::api {
namespace {

/// One commit serves a block, and a kill loses the rest of it. So a block is small beside what the key can
/// spare.
std::uint64_t block_size(std::uint64_t files_left, const std::optional<LedgerEntry>& entry) {
  constexpr std::uint64_t largest = 16;
  const std::uint64_t left = entry ? entry->signatures_left() : 0;
  return std::min(std::clamp<std::uint64_t>((left - std::min(left, files_left)) / largest, 1, largest),
                  files_left);
}

}  // namespace

void SignatureSupply::expect(std::vector<Message> messages) {
  signer_.require_left(messages.size());
  messages_ = std::move(messages);
}

void SignatureSupply::prepare(const SignOptions& how) {
  if (reserved_ > 0 || !ready_.empty()) return;
  const std::size_t left = messages_.size() - taken_;
  if (set_.stateful()) {
    reserved_ = block_size(left, signer_.entry());
    signer_.reserve_for(std::span(messages_).subspan(taken_, reserved_));
    return;
  }
  events_.progress("signing", static_cast<double>(taken_), messages_.size());
  end_if_stopped(events_.should_stop);
  const auto group = std::span(messages_).subspan(taken_, best_group_size(set_, backends_, left));
  std::ranges::move(signer_.sign_together(group, how), std::back_inserter(ready_));
  if (group.size() == left)
    events_.progress("signing", static_cast<double>(messages_.size()), messages_.size());
}

void SignatureSupply::take(const SignOptions& how, SignedFile& done) {
  const Message& message = messages_[taken_++];
  if (set_.stateful()) {
    --reserved_;
    Signature signature = signer_.sign(message, how);
    done.signature = std::move(signature.bytes);
    done.index = signature.index;
    if (const auto& entry = signer_.entry(); entry && done.index)
      done.signatures_left = entry->end_index - *done.index - 1;
    return;
  }
  SignatureOrRefusal result = std::move(ready_.front());
  ready_.pop_front();
  done.signature = value_of(std::move(result));
  if (const std::optional<std::uint64_t> left = signer_.count_left())
    done.signatures_left = *left + ready_.size();
}

Events SignatureSupply::with_progress_of_all(Events events) {
  events.on_progress = [this](const Progress& progress) {
    if (progress.stage == "signing") {
      events_.progress(progress.stage, static_cast<double>(taken_) + progress.done, messages_.size());
    } else {
      events_.progress(progress.stage, progress.done, progress.total);
    }
  };
  return events;
}

}  // namespace hashgrove::api
