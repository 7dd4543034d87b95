#include "cli/batch_making.hpp"
#include "cli/process.hpp"
#include "cli/shared.hpp"
#include "host/util/text.hpp"

namespace hashgrove::cli {

Exit run(const KeygenOptions& options, Console& console) {
  const ParameterSet set = find_parameter_set(options.set);
  IdList ids = ids_of(options);
  const std::string first_id = ids.at(0);
  std::optional<Recipients> recipients;
  if (!options.recipients.empty()) recipients = Recipients::load(options.recipients);
  const Engine engine = open_engine(options.backend, set.kind, options.check, console);

  forbid_memory_dumps();
  const Folder folder = Folder::create(options.out);
  if (!recipients) recipients = default_recipient(folder, console);

  Findings findings(options.check, console);
  BatchRun batch(folder, set, std::move(ids), *recipients,
                 [&](const SurveyedKey& key) { findings.add(key); });
  // A damaged public key can look sound, and only its fingerprint gives it away.
  for (const std::string& fingerprint : recipients->fingerprints()) console.say("Recipient: " + fingerprint);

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
  show_next_commands(options, first_id, console);
  return Exit::done;
}

}  // namespace hashgrove::cli
