#include <format>

#include "cli/batch_making.hpp"
#include "cli/process.hpp"
#include "cli/shared.hpp"
#include "host/util/text.hpp"

namespace hashgrove::cli {

namespace {

/// Those of the whole key, or of each share. Empty if none are named.
std::vector<Recipients> named_recipients(const KeygenOptions& options, const ParameterSet& set) {
  std::vector<Recipients> copies;
  if (options.share_recipients.empty()) {
    if (!options.recipients.empty()) copies.push_back(Recipients::load(options.recipients));
    return copies;
  }
  require_shareable(set, options.share_recipients.size());
  // Each file is read once, since it may be a pipe.
  std::optional<Recipients> of_all;
  if (!options.recipients.empty()) of_all = Recipients::load(options.recipients);
  for (const std::string& path : options.share_recipients) {
    std::vector<Recipient> recipients;
    recipients.push_back(Recipient::load(path));
    for (const Recipient& each : of_all ? std::span(of_all->all()) : std::span<const Recipient>())
      recipients.push_back(Recipient::decode(each.encoded()));
    copies.emplace_back(std::move(recipients));
  }
  return copies;
}

void describe_owners(const ParameterSet& set, const Owners& owners, Console& console) {
  // A damaged public key can look sound, and only its fingerprint gives it away.
  for (std::size_t i = 0, count = owners.copies.size(); i < count; ++i) {
    const std::string share =
        std::format(" of share-{}, indices {} to {}", i + 1, share_boundary(set, i, count),
                    share_boundary(set, i + 1, count) - 1);
    for (const std::string& fingerprint : owners.copies[i].fingerprints())
      console.say("Recipient" + (owners.shared() ? share : "") + ": " + fingerprint);
  }
}

}  // namespace

Exit run(const KeygenOptions& options, Console& console) {
  const ParameterSet set = find_parameter_set(options.set);
  IdList ids = ids_of(options);
  const std::string first_id = ids.at(0);
  std::vector<Recipients> copies = named_recipients(options, set);
  choose_cache_level(set, options.cache_nodes,
                     Owners(copies));  // It refuses a wrong size before anything is made.
  if (copies.size() > 1) {
    console.say(
        "Shares sign only with hashgrove: they cannot be exported, since no other signer would stop at a "
        "share's end.");
  }
  const Engine engine = open_engine(options.backend, set.kind, options.check, console);

  forbid_memory_dumps();
  const Folder folder = Folder::create(options.out);
  if (copies.empty()) copies.push_back(default_recipient(folder, console));
  const Owners owners(copies);

  Findings findings(options.check, console);
  BatchRun batch(
      folder, set, std::move(ids), owners, [&](const SurveyedKey& key) { findings.add(key); },
      choose_cache_level(set, options.cache_nodes, owners));
  describe_owners(set, owners, console);

  catch_stop_signals();
  double seconds = 0;
  {
    ProgressBar bar(console, batch.tally().missing, set.tree_height());
    batch.make(engine,
               {.progress = [&](std::uint64_t leaves) { bar.update(leaves); }, .should_stop = stop_requested},
               [&](const v1::KeyRecord& record) { console.result(key_fields(record)); });
    seconds = bar.seconds();
  }

  const BatchTally& tally = batch.tally();
  const bool complete = show_summary(set, tally, findings, seconds, options.out, console);
  if (tally.missing > 0) {
    console.say("Interrupted, with " + counted(tally.missing, "key") +
                " still to make. Run the same command again to finish the batch.");
  }
  if (!complete) return Exit::answer_is_no;
  show_next_commands(options, set, first_id, owners.shared(), tally.earlier == 0, console);
  return Exit::done;
}

}  // namespace hashgrove::cli
