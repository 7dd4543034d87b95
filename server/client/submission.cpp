#include "server/client/submission.hpp"

#include <format>
#include <numeric>

#include "host/base/version.hpp"
#include "host/batch/history.hpp"
#include "host/keys/record.hpp"
#include "host/ledger/marker.hpp"
#include "host/statement/statement_files.hpp"
#include "server/client/job_orders.hpp"
#include "server/rpc/messages.hpp"

namespace hashgrove::server {
namespace {

/// One run would delete the job while the other is fetching it.
bool lock_and_see_if_new(const Folder& folder) {
  if (!folder.try_lock()) throw InputError("another submission is at work in " + shown(folder.path()));
  return !holds_batch(folder);
}

bool is_gone(const CallError& error) {
  return error.reason == "JOB_DELETED" || error.reason == "JOB_EXPIRED" || error.reason == "JOB_LOST";
}

}  // namespace

Submission::Submission(Client& client, Retrying& persist, const Folder& folder, SubmissionOrder order,
                       const SurveyVisitor& found, const Events& events)
    : client_(client),
      persist_(persist),
      folder_(folder),
      check_(order.check),
      given_job_(std::move(order.job)),
      events_(events),
      folder_is_new_(lock_and_see_if_new(folder)),
      was_complete_(was_complete(folder)),
      batch_(folder, std::move(order.request),
             [&](const SurveyedKey& key) {
               if (key.index && key.state != Condition::good) unsound_indices_.insert(*key.index);
               found(key);
             }),
      store_(BatchStore::open(folder, description())),
      jobs_(given_job_ ? std::vector(1, std::vector<std::uint32_t>(description().ids.size()))
                       : divide_into_jobs(description())) {
  if (given_job_) std::iota(jobs_[0].begin(), jobs_[0].end(), 0);
  if (given_job_ && description().batch.request_id() != given_job_->job_id())
    throw InputError(shown(folder.path()) + " holds the keys of another job", Code::other_batch);
  if (description().batch.request_id().empty())
    throw InputError(shown(folder.path() / "batch.json") + " is damaged: it has no request_id");
}

v1::CreateJobRequest Submission::request_for(std::size_t number) const {
  return order_for(batch_.request(), number, jobs_.at(number), check_.value_or(CheckLevel::twice));
}

v1::Job Submission::ask_for_job(v1::CreateJobRequest request) {
  v1::Job job;
  try {
    job = client_.create_job(request);
    check_of_job_ = from_message(request.spec().check());
  } catch (const CallError& error) {
    if (check_ || error.reason != "REQUEST_ID_REUSED") throw;
    request.mutable_spec()->clear_check();
    job = client_.create_job(request);
    check_of_job_ = from_message(job.check());
  }
  return job;
}

v1::Job Submission::create_job() {
  const bool is_first = std::exchange(folder_is_new_, false);
  v1::Job job;
  std::optional<std::uint64_t> calls_before;
  try {
    // So that a job which the server would refuse does not leave half a batch.
    for (std::size_t other = 1; is_first && other < jobs_.size(); ++other) {
      v1::CreateJobRequest question = request_for(other);
      question.set_validate_only(true);
      persist_([&] { client_.create_job(question); });
    }
    const v1::CreateJobRequest request = request_for(number_);
    calls_before = client_.calls_made();
    persist_([&] { job = ask_for_job(request); });
  } catch (const CallError& error) {
    // The server has said that there is no job, so the folder can take a request that it would accept.
    const bool was_repeated = calls_before && client_.calls_made() > *calls_before + 1;
    if (is_first && !was_repeated && !error.reason.empty() && error.reason != "STORAGE_FAILED")
      release(folder_);
    throw;
  }
  return job;
}

std::optional<v1::Job> Submission::open_job(std::size_t number) {
  if (number > 0) keys_before_ += jobs_.at(number - 1).size();
  number_ = number;
  next_index_ = 0;
  leaves_.clear();
  missing_ = unsound_ = 0;
  for (const std::uint32_t index : indices()) {
    if (batch_.lacked(index)) ++missing_;
    unsound_ += unsound_indices_.count(index);
  }
  if (given_job_) {
    check_of_job_ = from_message(given_job_->check());
    return given_job_;
  }
  const std::optional<v1::JobOrigin> origin = recorded_job(folder_, number);
  try {
    std::optional<v1::Job> job =
        origin || was_complete_ || missing_ < keys_of_job() ? find_job(origin) : create_job();
    if (job) record_job(folder_, number, job->job_id(), client_.address());
    if (!job) batch_.tidy();
    return job;
  } catch (const CallError& error) {
    if (is_gone(error) && was_complete_) {
      throw InputError(
          std::format("{} was complete, and has had {} taken away. No id gets a second key, and {}",
                      shown(folder_.path()), counted(missing_, "key"), error.what()),
          error);
    }
    if (is_gone(error)) {
      throw InputError(
          std::format("{} lacks {}, and {}", shown(folder_.path()), counted(missing_, "key"), error.what()),
          Code::keys_lost);
    }
    if (error.reason == "REQUEST_ID_REUSED")
      throw InputError(shown(folder_.path()) + " was begun with another check level or cache",
                       Code::other_batch);
    throw;
  }
}

// A dry run finds the job of a request id, and makes none.
std::optional<v1::Job> Submission::find_job(const std::optional<v1::JobOrigin>& origin) {
  v1::CreateJobRequest question = request_for(number_);
  question.set_validate_only(true);
  v1::Job job;
  try {
    persist_([&] { job = ask_for_job(question); });
  } catch (const CallError& error) {
    const bool about_a_new_job = error.reason.ends_with("_QUOTA_EXCEEDED") ||
                                 error.reason.ends_with("_NOT_ALLOWED") || error.reason == "DISK_FULL";
    const bool no_longer_needed = is_gone(error) && missing_ == 0;
    if (!about_a_new_job && !no_longer_needed) throw;
  }
  if (!job.job_id().empty() && (!origin || origin->job_id() == job.job_id())) return job;
  if (missing_ == 0) return std::nullopt;
  const std::string which =
      origin ? "job " + printable(origin->job_id()) + " at " + printable(origin->server()) + ", which"
             : "a job that";
  throw InputError(shown(folder_.path()) + " has had keys from " + which +
                       " this server does not have for you, and a second job would give its ids other keys. "
                       "Use the server and the credentials that began it",
                   Code::output_taken);
}

v1::Job Submission::fetch(const v1::Job& job) {
  v1::Job latest = job;
  const auto on_message = [&](const v1::FetchKeysResponse& message) {
    receive(message);
    latest = message.job();
    const double done = static_cast<double>(latest.completed_work()) /
                        static_cast<double>(std::max<std::uint64_t>(latest.total_work(), 1));
    events_.progress(set_of_job().name,
                     static_cast<double>(keys_before_) + done * static_cast<double>(keys_of_job()),
                     description().ids.size());
    if (!message.keys().empty() || latest.blocked_reason().empty()) {
      persist_.note_answer();
    } else {
      // The stream would wait for as long as the server's operator takes.
      const std::string reason = printable(latest.blocked_reason());
      throw CallError("the server makes no keys at present: " + reason, CallError::Kind::passing, reason);
    }
  };
  for (bool ended = false; !ended;) {
    try {
      persist_([&] { client_.fetch_keys(job.job_id(), next_index_, on_message); });
      ended = true;
    } catch (const CallError& error) {
      if (error.reason != "STORED_KEY_DAMAGED" || next_index_ >= keys_of_job()) throw;
      events_.warn("The server's copy of " + in_quotes(description().ids.at(indices().at(next_index_++))) +
                   " is damaged.");
    }
  }
  batch_.tidy();
  return latest;
}

void Submission::receive(const v1::FetchKeysResponse& message) {
  std::vector<v1::KeyRecord> fresh;
  std::uint64_t index = next_index_;
  for (const v1::KeyRecord& record : message.keys()) {
    require_ordered(record, index);
    const std::uint32_t in_batch = indices().at(index++);
    if (batch_.lacked(in_batch)) {
      if (was_complete_ && set_of_job().stateful())
        Marker::leave_unvouched(folder_.path(), record, "it was fetched again after its first copy had gone");
      fresh.push_back(record);
    } else if (description().parts.packed()) {
      require_same_as_receipt(record, in_batch);
    } else {
      require_same_as_held(record);
    }
  }
  const Stored stored = store_->add(fresh, key_listener(events_));
  batch_.count(stored);
  missing_ -= stored.made + stored.earlier;
  // A file that appeared since the start kept its name, and may hold another key.
  if (stored.earlier > 0) {
    if (description().parts.packed())
      throw MismatchError("a part appeared in " + shown(folder_.path()) +
                          " while it was being fetched. The job was not deleted");
    for (const v1::KeyRecord& record : fresh) require_same_as_held(record);
  }
  next_index_ = index;
  for (const v1::KeyRecord& record : message.keys()) leaves_.push_back(leaf_of(record));
}

void Submission::require_ordered(const v1::KeyRecord& record, std::uint64_t index) const {
  try {
    if (index >= keys_of_job()) throw InputError("the job has no such index");
    if (record.format() > record_format || !record.unknown_fields().empty())
      throw InputError("it is of a newer format; use a newer hashgrove");
    require_sound_record(record);
    const std::string cause = why_foreign(record, description(), indices().at(index));
    if (!cause.empty()) throw InputError(cause);
    if (record.check() != name_of(check_of_job_))
      throw InputError("its check level is " + in_quotes(record.check()));
  } catch (const InputError& error) {
    throw MismatchError(
        std::format("the server's key at index {} is not one that was ordered: {}. It was not "
                    "stored, and the job was not deleted",
                    index, error.what()));
  }
}

void Submission::require_same_as_held(const v1::KeyRecord& record) const {
  const Path key = folder_.path() / (record.id() + ".key");
  const Path public_key = folder_.path() / (record.id() + ".pub");
  const bool taken_away = !folder_.has(key.filename());
  try {
    if (taken_away ? holds_public_key(public_key, record) : read_record(key).checksum() == record.checksum())
      return;
  } catch (const InputError&) {
    // A damaged file was reported at the start, and keeps the job from being deleted.
    if (unsound_ > 0) return;
  }
  throw MismatchError(
      "the server offers a different key for " + in_quotes(record.id()) + " than the one in " +
      shown(taken_away ? public_key : key) +
      ". That file was not changed, and the job was not deleted. Find out whether the file was "
      "replaced, or the server's data restored from a backup, before you use either key");
}

void Submission::require_same_as_receipt(const v1::KeyRecord& record, std::uint32_t index) {
  const Parts& parts = description().parts;
  const std::uint32_t part = parts.part_of_index(index);
  if (parts.place_of(index) == parts.places(part).first) held_part_ = {};
  held_part_.add(record.checksum(), record.check());
  if (parts.place_of(index) + 1 < parts.places(part).end) return;
  try {
    if (held_part_.finish(description(), part, "").records_sha256() ==
        read_receipt(folder_, part).records_sha256())
      return;
  } catch (const InputError&) {
    // A damaged part was reported at the start, and keeps the job from being deleted.
    if (unsound_ > 0) return;
  }
  throw MismatchError(
      "the server offers other keys than those in " + shown(folder_.path() / part_file_name(part)) +
      ". That file was not changed, and the job was not deleted. Find out whether the file was "
      "replaced, or the server's data restored from a backup, before you use either");
}

std::optional<SignedStatement> Submission::store_statement(const v1::Job& job,
                                                           const std::set<std::string>& makers) {
  if (leaves_.empty() || leaves_.size() != job.keys_made()) return std::nullopt;
  const v1::Batch& batch = description().batch;
  std::string der;
  try {
    persist_([&] { der = client_.get_statement(job.job_id(), batch.request_id(), batch.count()); });
  } catch (const CallError& error) {
    if (!error.fields.contains("method")) throw;
    if (!makers.empty())
      throw InputError("the server is too old to sign statements. The job was not deleted",
                       Code::no_statement);
    events_.warn("The server is too old to sign statements, so nothing shows who made these keys.");
    return std::nullopt;
  }
  SignedStatement statement;
  try {
    statement = SignedStatement::parse(as_bytes(der));
    if (!makers.empty() && !makers.contains(statement.fingerprint))
      throw InputError("it is signed by another maker, who claims to be " + statement.signer_text());
    if (!statement.has_leaves(leaves_) || statement.says.batch_id() != batch.request_id() ||
        statement.says.batch_count() != batch.count())
      throw InputError("it is not for the keys that the server sent");
  } catch (const InputError& error) {
    throw MismatchError(std::format(
        "the server's statement is refused: {}. Do not use the keys in {}. The job was not deleted",
        error.what(), shown(folder_.path())));
  }
  hashgrove::store_statement(folder_, statement_file_name(number_), statement.der, leaves_);
  // An earlier run may have stored that of another replica.
  return read_statement(folder_.path() / statement_file_name(number_));
}

void Submission::delete_job(const v1::Job& job) {
  if (next_index_ != keys_of_job() || !holds_keys_of_job())
    throw std::logic_error("the folder does not hold every key of the job");
  try {
    persist_([&] { client_.delete_job(job.job_id()); });
  } catch (const CallError& error) {
    if (!is_gone(error)) throw;
  }
}

}  // namespace hashgrove::server
