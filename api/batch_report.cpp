#include "api/batch_report.hpp"

#include <cmath>
#include <format>

#include "api/guard.hpp"
#include "host/keys/record.hpp"
#include "host/manifest/manifest.hpp"

namespace hashgrove::api {

BatchOutline outline_of(const BatchDescription& description) {
  const v1::Batch& batch = description.batch;
  return {description.ids.size(),
          {batch.params().begin(), batch.params().end()},
          description.parts.count(),
          description.parts.packed(),
          !batch.shares().empty(),
          !batch.passphrase_id().empty(),
          description.ids.at(0),
          description.set_of(0).stateful(),
          !description.own_recipient(0).empty(),
          batch.quorum()};
}

void BatchReport::add_earlier(const SurveyedKey& key) {
  if (key.shares_restored > 0) {
    events_.note("Derived " + counted(key.shares_restored, "missing share") + " of " + in_quotes(key.id) +
                 " again.");
  }
  // Whole batches are moved away, and would print a line for each key.
  if (key.state == Condition::taken_away) {
    ++taken_away_;
  } else if (key.state != Condition::good) {
    if (++others_ <= most_named) events_.note(key.problem);
  }
  if (!key.check_level.empty() && level_ != "sample" && key.check_level != level_ &&
      key.check_level != "cross")
    ++checked_less_;
}

void BatchReport::begin(const BatchDescription& description, const RecipientFiles& files) {
  start_ = std::chrono::steady_clock::now();
  sets_ = description.sets;
  for (const ParameterSet& set : sets_) note_if_draft(set, events_);
  const v1::Batch& batch = description.batch;
  const auto shares = static_cast<std::size_t>(batch.shares_size());
  for (std::size_t i = 0; i < shares; ++i) {
    std::string share = std::format("share-{}", i + 1);
    if (const ParameterSet& set = description.sets[0]; description.sets.size() == 1)
      share += std::format(", indices {} to {}", share_boundary(set, i, shares),
                           share_boundary(set, i + 1, shares) - 1);
    for (const std::string& fingerprint : split(batch.shares(static_cast<int>(i)), ','))
      events_.note(std::format("Recipient of {}: {}", share,
                               recipient_text(fingerprint, batch.passphrase_id(), files)));
  }
  for (const std::string& fingerprint : batch.recipients()) {
    if (shares == 0) events_.note("Recipient: " + recipient_text(fingerprint, batch.passphrase_id(), files));
  }
  if (batch.quorum() > 0)
    events_.note("Quorum: it takes any " + counted(batch.quorum(), "recipient") + " together to open a key.");
  std::vector<std::string> own = description.own_recipients;
  std::erase(own, "");
  if (own.size() > most_recipients_named) {
    events_.note("The manifest names " + counted(own.size(), "recipient") + ".");
  } else {
    for (const std::string& fingerprint : own)
      events_.note("Recipient from the manifest: " + recipient_text(fingerprint, "", files));
  }
}

void BatchReport::expect(std::vector<std::uint64_t> keys) {
  keys_ = std::move(keys);
  leaves_.assign(keys_.size(), 0);
  shown_.reset();
  add_leaves(0, 0);
}

void BatchReport::add_leaves(unsigned set_number, std::uint64_t more_leaves) {
  leaves_.at(set_number) += more_leaves;
  for (std::size_t set = shown_.value_or(0); set < sets_.size(); ++set) {
    if (keys_[set] == 0) continue;
    if (std::exchange(shown_, set) != set && sets_.size() > 1)
      events_.note("Making " + counted(keys_[set], sets_[set].name + " key") + ".");
    const unsigned height = sets_[set].tree_height();
    events_.progress(sets_[set].name,
                     std::ldexp(static_cast<double>(leaves_[set]), -static_cast<int>(height)), keys_[set]);
    if (leaves_[set] >> height < keys_[set]) return;
  }
}

BatchResult BatchReport::finish(const BatchRun& batch, Shard shard) const {
  if (taken_away_ > 0)
    events_.note("Taken away: " + counted(taken_away_, "key") + ". No id gets a second key.");
  if (others_ > 0) {
    events_.note("Left as they are, since no file is ever replaced: " + counted(others_, "unsound key") +
                     (others_ <= most_named ? ", named above." : "."),
                 others_ <= most_named ? Code::none : Code::keys_unsound);
  }
  if (checked_less_ > 0)
    events_.note(
        "Made earlier at a lower check level, and not checked again: " + counted(checked_less_, "key") + ".",
        Code::keys_checked_less);
  const std::optional<std::string>& of_statement = batch.statement_problem();
  const bool lacks_statement = of_statement && !of_statement->empty();
  if (lacks_statement) events_.warn("The batch has no sound statement: " + *of_statement + ".");
  std::vector<std::string> makers;
  if (of_statement && !lacks_statement) makers.push_back(batch.description().batch.maker());
  const BatchTally& tally = batch.tally();
  return {
      .made = tally.made,
      .earlier = tally.earlier,
      .missing = tally.missing,
      .problems = taken_away_ + others_ + (lacks_statement ? 1 : 0),
      .batch = outline_of(batch.description()),
      .made_in_all = shard.count > 1 ? batch.made_in_all() : batch.description().ids.size() - tally.missing,
      .seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(),
      .makers = makers};
}

}  // namespace hashgrove::api
