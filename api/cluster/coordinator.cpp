#include "api/cluster/coordinator.hpp"

#include <format>

#include "api/guard.hpp"
#include "host/base/json_message.hpp"

namespace hashgrove::api {

Coordinator::Coordinator(const Path& out, WantedKeys wanted, const BatchOptions& options, unsigned ranks,
                         const Events& events)
    : options_(options),
      events_(events),
      folder_(Folder::create(out)),
      report_(options.check, events),
      recipient_files_(wanted.recipient_files()),
      batch_(
          folder_, request_for(std::move(wanted), options, &folder_),
          [this](const SurveyedKey& key) {
            if (events_.should_stop && events_.should_stop()) throw StoppedEarly();
            report_.add_earlier(key);
          },
          options.shard.value_or(Shard{})),
      states_(ranks, RankState::working),
      at_work_(ranks) {
  report_.begin(batch_.description(), recipient_files_);
}

Setup Coordinator::setup() {
  Setup setup;
  setup.has_ended = batch_.tally().missing == 0;
  if (setup.has_ended) return setup;
  setup.folder = absolute(folder_.path());
  setup.probe = probe_.emplace(folder_, "", private_file_mode).staged_name();
  setup.batch = to_json_line(batch_.description().batch);
  setup.keyring = batch_.request().keyring;
  setup.cache_levels = batch_.request().cache_levels;
  setup.keys = batch_.keys_to_deal();
  setup.check = options_.check;
  setup.backend = options_.hardware.backend;
  setup.threads = options_.hardware.threads;
  setup.wants_keys = events_.on_key != nullptr;
  report_.expect(setup.keys);
  return setup;
}

std::vector<std::pair<unsigned, Reply>> Coordinator::take(unsigned rank, const RankReport& report) {
  pass_on(rank, report);
  if (report.signalled && !std::exchange(stopping_, true))
    events_.note("Stopping, once the finished keys are stored.");
  if (report.state == RankState::working || report.state == RankState::wants_parts) {
    Reply reply{.signed_contents = sign_all(report.to_sign)};
    reply.stop = stopping_;
    if (report.state == RankState::wants_parts && !stopping_)
      reply.parts = batch_.deal(report.set_number, report.keys_wanted);
    return {{rank, reply}};
  }
  states_.at(rank) = report.state;
  if (report.state == RankState::failed) note_failure(rank, report);
  return --at_work_ == 0 ? end_round() : std::vector<std::pair<unsigned, Reply>>();
}

std::vector<Bytes> Coordinator::sign_all(const std::vector<std::string>& contents) {
  std::vector<Bytes> signed_contents(contents.size());
  try {
    for (std::size_t i = 0; i < contents.size(); ++i) signed_contents[i] = batch_.request().sign(contents[i]);
  } catch (const Error& error) {
    stopping_ = true;
    if (!fatal_) fatal_ = error;
  }
  return signed_contents;
}

void Coordinator::pass_on(unsigned rank, const RankReport& report) {
  for (Note note : report.notes) {
    note.text = std::format("Rank {}: {}", rank, note.text);
    if (events_.on_note) events_.on_note(note);
  }
  for (const KeyInfo& key : report.keys) events_.on_key(key);
  batch_.count({report.made, report.earlier});
  for (const auto& [set_number, leaves] : report.leaves) report_.add_leaves(set_number, leaves);
}

// Others can do a rank's work if its machine fails. A wrong answer casts doubt on what it has stored, and bad
// input is everybody's.
void Coordinator::note_failure(unsigned rank, const RankReport& report) {
  const Note& failure = report.failure;
  const bool is_news = failures_.insert(failure.text).second;
  const int status = row_of(failure.code).exit_status;
  if (status == row_of(Code::machine_failed).exit_status) {
    work_was_lost_ = true;
    events_.warn(
        std::format("Rank {} is dropped{}.", rank, is_news ? ": " + failure.text : ", for the same reason"),
        is_news ? failure.code : Code::none, failure.fields);
    return;
  }
  stopping_ = true;
  if (!is_news) return;
  Error error(std::format("rank {}: {}", rank, failure.text), failure.code, failure.fields);
  // A wrong answer, whose status is the lower, outweighs bad input. The other is only mentioned.
  if (fatal_ && status < row_of(fatal_->code).exit_status) std::swap(*fatal_, error);
  if (fatal_) events_.warn(error.what());
  if (!fatal_) fatal_ = error;
}

std::vector<std::pair<unsigned, Reply>> Coordinator::end_round() {
  const auto survivors = static_cast<unsigned>(std::ranges::count(states_, RankState::idle));
  const bool to_redo = std::exchange(work_was_lost_, false) && !stopping_ && batch_.tally().missing > 0;
  if (to_redo && survivors == 0) fatal_.emplace("no rank is left to make the keys");
  if (to_redo && survivors > 0) batch_.deal_again();
  const bool goes_on = to_redo && survivors > 0 && batch_.tally().missing > 0;
  if (goes_on) {
    events_.note("Redoing " + counted(batch_.tally().missing, "key") + " on the " +
                 counted(survivors, "rank") + " left.");
    report_.expect(batch_.keys_to_deal());
    at_work_ = survivors;
  }
  std::vector<std::pair<unsigned, Reply>> replies;
  for (unsigned rank = 0; rank < states_.size(); ++rank) {
    if (!goes_on || states_[rank] == RankState::idle)
      replies.emplace_back(rank, Reply{.has_ended = !goes_on});
  }
  return replies;
}

BatchResult Coordinator::finish() {
  probe_.reset();
  batch_.tidy();
  if (!fatal_) return report_.finish(batch_, options_.shard.value_or(Shard{}));
  events_.note("The run has failed, after making " + counted(batch_.tally().made, "key") + ".");
  throw_error(*fatal_);
}

}  // namespace hashgrove::api
