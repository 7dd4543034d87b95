#include <format>

#include "api/batch_report.hpp"
#include "api/guard.hpp"
#include "api/wanted_keys.hpp"
#include "host/batch/provenance.hpp"
#include "server/client/job_orders.hpp"
#include "server/client/submission.hpp"
#include "server/rpc/messages.hpp"

namespace hashgrove::api {
namespace {

/// Works through the jobs of one batch, and says what becomes of them.
class Submitter {
 public:
  /// `check` is the level that the caller named, if any.
  Submitter(server::Client& client, server::Retrying& persist, const Folder& folder,
            server::SubmissionOrder order, const std::string& check, RecipientFiles files, bool keep_jobs,
            std::set<std::string> makers, const Events& events)
      : names_level_(!check.empty()),
        keep_jobs_(keep_jobs),
        trusted_(std::move(makers)),
        folder_(folder.path()),
        events_(events),
        report_(check, events),
        files_(std::move(files)),
        submission_(client, persist, folder, std::move(order),
                    std::bind_front(&BatchReport::add_earlier, &report_), events) {}

  SubmitResult run() {
    report_.begin(submission_.description(), files_);
    if (submission_.job_count() > 1)
      events_.note("The batch takes " + counted(submission_.job_count(), "job") + ", one after another.");
    bool was_stopped = false;
    try {
      for (std::size_t number = 0; number < submission_.job_count(); ++number) work_on(number);
    } catch (const server::Interrupted&) {
      was_stopped = true;
    } catch (const server::CallError& error) {
      if (found_ > 0 && error.code == Code::role_needed)
        events_.note("The job goes on, for a caller who may fetch it.");
      if (found_ == 0 || error.kind != server::CallError::Kind::passing) throw;
      Fields fields = error.fields;
      fields["job_stays"] = "yes";
      throw MachineError(error.what(), error.code, fields);
    }
    SubmitResult result{report_.finish(submission_.batch()), was_stopped, in_trouble_.size()};
    result.keys.makers.assign(signers_.begin(), signers_.end());
    if (was_stopped) return result;
    if (!trusted_.empty() && in_trouble_.empty() && verified_ < submission_.job_count())
      require_trusted_statements();
    for (const v1::Job& job : in_trouble_) explain_trouble(job);
    if (submission_.batch().tally().unsound > 0 && !in_trouble_.empty())
      events_.note("To fetch a key again, move both of its files away and submit the batch again.");
    if (found_ == 0) events_.note("This server has no copy for you to erase.");
    if (found_ > 0 && erased_ == found_) events_.note("The server has erased its copy.");
    return result;
  }

 private:
  void work_on(std::size_t number) {
    constexpr std::size_t most_jobs_named = 20;
    const std::optional<v1::Job> opened = submission_.open_job(number);
    if (!opened) return;
    if (++found_ <= most_jobs_named) events_.note("Job: " + printable(opened->job_id()));
    if (!names_level_ && opened->check() == v1::CHECK_LEVEL_SAMPLE)
      events_.warn("The job was begun with the check level sample, and keeps it.", Code::keys_checked_less);
    const v1::Job job = submission_.fetch(*opened);
    const std::optional<SignedStatement> statement = submission_.store_statement(job, trusted_);
    verified_ += statement && trusted_.contains(statement->fingerprint) ? 1 : 0;
    if (statement && signers_.insert(statement->fingerprint).second)
      events_.note("Maker: " + statement->signer_text());
    if (!submission_.holds_keys_of_job() || !report_.batch_is_sound() || !job.warning().empty()) {
      in_trouble_.push_back(job);
    } else if (!keep_jobs_) {
      erase(job);
    }
  }

  /// For the keys of jobs that are gone, only the statements in the folder can speak.
  void require_trusted_statements() const {
    const auto refuse = [&](const Finding& finding) {
      throw MismatchError(finding.problem + ". Do not use the keys in " + shown(folder_));
    };
    Provenance provenance(trusted_);
    std::ranges::for_each(provenance.examine_batch(folder_, submission_.description()), refuse);
    KeySource(folder_).for_each([&](const SurveyedKey& key, const Path& file) {
      if (const auto finding = key.record ? provenance.examine(*key.record, file) : std::nullopt)
        refuse(*finding);
    });
  }

  /// The keys are safe by now, so a failure here is no failure of the operation.
  void erase(const v1::Job& job) {
    const std::string left =
        "The job is still on the server, until it expires or the batch is submitted again";
    try {
      submission_.delete_job(job);
      ++erased_;
    } catch (const Error& error) {
      events_.warn(left + ": " + error.what());
    } catch (const server::Interrupted&) {
      events_.warn(left + ".");
    }
  }

  void explain_trouble(const v1::Job& job) const {
    if (!job.warning().empty()) events_.warn("Warning: " + printable(job.warning()) + ".");
    if (job.keys_made() < job.count()) {
      const std::string fate =
          job.error().empty() ? "was cancelled" : "failed (" + printable(job.error()) + ")";
      events_.warn("The job " + fate + ", so " + counted(job.count() - job.keys_made(), "key") +
                   " will never be made.");
      if (submission_.description().parts.packed())
        events_.note(
            "Only whole parts are stored. Fetching the job into another folder, unpacked, gets all its "
            "keys.");
    }
    events_.note("The job stays on the server until it expires.", Code::job_left, {{"job_id", job.job_id()}});
  }

  bool names_level_;
  bool keep_jobs_;
  std::set<std::string> trusted_;
  Path folder_;
  std::size_t verified_ = 0;  // jobs
  std::set<std::string> signers_;
  const Events& events_;
  BatchReport report_;
  RecipientFiles files_;
  server::Submission submission_;
  std::size_t found_ = 0;
  std::size_t erased_ = 0;
  std::vector<v1::Job> in_trouble_;
};

void require_fit_for_a_server(const BatchOptions& batch) {
  if (batch.passphrase || batch.ask_passphrase || batch.shard)
    throw InputError("a server takes no passphrase and no shard", Code::option_not_applicable);
  if (batch.maker || batch.quorum.value_or(1) > 1)
    throw InputError("a server signs as its own maker, and takes no quorum; reseal its keys for one",
                     Code::option_not_applicable);
}

/// `out` is null if there is no such folder yet.
void adapt_for_submitting(BatchRequest& request, const BatchOptions& batch, const Folder* out) {
  request = server::as_submitted(std::move(request));
  BatchDescription& description = request.description;
  if (description.batch.mixed_jobs() && description.parts.packed() && !batch.part_size) {
    for (std::uint32_t& size : *description.batch.mutable_part_sizes())
      size = std::min(size, server::part_size_with_own_recipients);
    description.parts = Parts(description, description.batch.part_sizes());
    if (out != nullptr) adopt_part_sizes(*out, description);
  }
}

}  // namespace

SubmitResult submit(const Path& folder, const BatchOptions& batch, const SubmitOptions& options,
                    const Events& events) {
  return guarded([&, events = events_for(batch, events)] {
    require_fit_for_a_server(batch);
    std::set<std::string> makers = fingerprints_of_makers(options.makers);
    std::optional<WantedKeys> wanted = read_wanted_keys(folder, batch, events);
    if (!wanted) return SubmitResult{};
    server::Client client(options.server, events.should_stop);
    server::Retrying persist(client, options.retry_for, events);
    const Folder out = Folder::create(folder);
    if (!wanted->names_recipients()) wanted->copies.push_back(default_recipient(out, events));
    RecipientFiles files = wanted->recipient_files();
    BatchRequest request = request_for(std::move(*wanted), batch, &out);
    adapt_for_submitting(request, batch, &out);
    return Submitter(client, persist, out, {std::move(request), level_named(batch.check)}, batch.check,
                     std::move(files), options.keep_job, std::move(makers), events)
        .run();
  });
}

BatchPlan plan_submission(const Path& folder, const BatchOptions& batch, const SubmitOptions& options,
                          const Events& events) {
  return guarded([&, events = events_for(batch, events)] {
    require_fit_for_a_server(batch);
    server::Client client(options.server);
    const auto adapt = [&](BatchRequest& request) {
      std::error_code unknown;
      const std::optional<Folder> out =
          is_directory(folder, unknown) ? std::optional(Folder::open(folder)) : std::nullopt;
      adapt_for_submitting(request, batch, out ? &*out : nullptr);
      if (!out || !holds_batch(*out)) return;
      require_claimable(*out, request.description);
      request.description.batch = read_batch_file(*out);
    };
    const auto ask_server = [&](const BatchRequest& request, std::span<const std::uint32_t> parts,
                                BatchPlan& plan) {
      const BatchDescription& description = request.description;
      const auto is_to_make = [&](std::uint32_t index) {
        return std::ranges::binary_search(parts, description.parts.part_of_index(index));
      };
      const std::vector<std::vector<std::uint32_t>> jobs = server::divide_into_jobs(description);
      for (std::size_t number = 0; number < jobs.size(); ++number) {
        if (std::ranges::none_of(jobs[number], is_to_make)) continue;
        v1::CreateJobRequest question = server::order_for(
            request, number, jobs[number], level_named(batch.check).value_or(CheckLevel::twice));
        question.set_validate_only(true);
        const v1::Job job = client.create_job(question);
        plan.work += static_cast<double>(job.total_work() - job.completed_work());
      }
    };
    return plan_files(folder, batch, events, /*on_cluster=*/false, adapt, ask_server);
  });
}

SubmitResult fetch_job(const Path& folder, const std::string& job_id, const FetchOptions& options,
                       const Events& events) {
  return guarded([&, events = shielded(events)] {
    nonempty(folder, "the batch");
    std::set<std::string> makers = fingerprints_of_makers(options.makers);
    server::Client client(options.server, events.should_stop);
    server::Retrying persist(client, options.retry_for, events);
    v1::Job job;
    v1::CreateJobRequest order;
    try {
      persist([&] { job = client.get_job(job_id); });
      persist([&] { order = client.get_order(job_id); });
    } catch (const server::Interrupted&) {
      return SubmitResult{.was_stopped = true};
    }
    BatchRequest request = server::batch_of_job(job_id, order, {options.pack});
    const Folder out = Folder::create(folder);
    adopt_part_sizes(out, request.description);
    const CheckLevel level = server::from_message(job.check());
    return Submitter(client, persist, out, {std::move(request), level, job}, name_of(level), {},
                     /*keep_jobs=*/true, std::move(makers), events)
        .run();
  });
}

}  // namespace hashgrove::api
