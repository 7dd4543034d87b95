#include <cmath>

#include "cli/batch_making.hpp"
#include "cli/process.hpp"
#include "cli/service_commands.hpp"
#include "cli/shared.hpp"
#include "host/util/text.hpp"
#include "server/client/submission.hpp"

namespace hashgrove::cli {
namespace {

/// Tells the user what becomes of the job.
class Reporter {
 public:
  Reporter(const SubmitOptions& options, const ParameterSet& set, Console& console)
      : options_(options), set_(set), console_(console) {}

  void progress(const v1::Job& job) {
    const double done = static_cast<double>(job.completed_work()) /
                        static_cast<double>(std::max<std::uint64_t>(job.total_work(), 1));
    const auto leaves = static_cast<std::uint64_t>(
        std::llround(done * static_cast<double>(job.count() << set_.tree_height())));
    if (!bar_) bar_.emplace(console_, job.count(), set_.tree_height(), leaves);
    bar_->update(leaves);
  }

  void retrying(const server::CallError& error) {
    console_.say(std::string(error.what()) + "\nTrying again, for up to " +
                 duration_text(options_.retry_seconds) + ".");
  }

  void finish() { bar_.reset(); }

 private:
  const SubmitOptions& options_;
  const ParameterSet& set_;
  Console& console_;
  std::optional<ProgressBar> bar_;
};

/// The keys are safe by now, so a failure here is no failure of the command.
void delete_job(server::Submission& submission, const v1::Job& job, Console& console) {
  const std::string left = "The job is still on the server, until it expires or you run the command again";
  try {
    submission.delete_job(job);
    console.say("The server has erased its copy.");
  } catch (const server::CallError& error) {
    console.say(left + ": " + error.what());
  } catch (const server::Interrupted&) {
    console.say(left + ".");
  }
}

void explain_shortfall(const v1::Job& job, const BatchTally& tally, Console& console) {
  if (!job.warning().empty()) console.say("Warning: " + printable(job.warning()) + ".");
  if (job.keys_made() < job.count()) {
    const std::string fate =
        job.error().empty() ? "was cancelled" : "failed (" + printable(job.error()) + ")";
    console.say("The job " + fate + ", so " + counted(job.count() - job.keys_made(), "key") +
                " will never be made.");
  }
  if (tally.unsound > 0)
    console.say("To fetch a key again, move both of its files away and run the command again.");
  console.say("The job stays on the server until it expires, or until 'hashgrove jobs delete " +
              printable(job.job_id()) + "'.");
}

}  // namespace

Exit run(const SubmitOptions& options, Console& console) {
  const ParameterSet set = find_parameter_set(options.set);
  IdList ids = ids_of(options);
  const std::string first_id = ids.at(0);
  std::optional<Recipients> recipients;
  if (!options.recipients.empty()) recipients = Recipients::load(options.recipients);
  forbid_memory_dumps();
  server::Client client(options.access, stop_requested);
  const Folder folder = Folder::create(options.out);
  if (!recipients) recipients = default_recipient(folder, console);

  Findings findings(CheckLevel::sample, console);
  Reporter reporter(options, set, console);
  const server::SubmissionOrder order{set, std::move(ids), *recipients, options.check,
                                      std::chrono::seconds(options.retry_seconds)};
  server::Submission submission(
      client, folder, order,
      {.found = std::bind_front(&Findings::add, &findings),
       .published = [&](const v1::KeyRecord& record) { console.result(key_fields(record)); },
       .progress = std::bind_front(&Reporter::progress, &reporter),
       .damaged =
           [&](const std::string& id) {
             console.say("The server's copy of " + in_quotes(id) + " is damaged.");
           },
       .retrying = std::bind_front(&Reporter::retrying, &reporter)});
  for (const std::string& fingerprint : recipients->fingerprints()) console.say("Recipient: " + fingerprint);

  catch_stop_signals();
  const auto start = std::chrono::steady_clock::now();
  const BatchTally& tally = submission.tally();
  const std::string go_on = "Run the same command again to go on with the job";
  std::optional<v1::Job> job;
  try {
    job = submission.open_job();
    if (job) {
      console.say("Job: " + printable(job->job_id()));
      job = submission.fetch(*job);
    }
  } catch (const server::Interrupted&) {
    reporter.finish();
    console.say("Interrupted, with " + counted(tally.missing, "key") +
                " still to fetch. The job stays on the server. " + go_on +
                ", or see 'hashgrove jobs' to cancel it.");
    return Exit::answer_is_no;
  } catch (const server::CallError& error) {
    if (!job || error.kind != server::CallError::Kind::passing) throw;
    throw server::CallError(error.what() + (". " + go_on), error.kind, error.reason);
  }
  reporter.finish();

  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  const bool complete = show_summary(set, tally, findings, elapsed.count(), options.out, console);
  if (job && (!complete || !job->warning().empty())) {
    explain_shortfall(*job, tally, console);
    return Exit::answer_is_no;
  }
  if (!job) console.say("This server has no copy for you to erase.");
  if (!complete) return Exit::answer_is_no;
  if (job && !options.keep_job) delete_job(submission, *job, console);
  show_next_commands(options, set, first_id, false, tally.earlier == 0, console);
  return Exit::done;
}

}  // namespace hashgrove::cli
