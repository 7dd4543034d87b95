// A batch folder that is filled by a server's jobs.
#pragma once

#include <set>

#include "host/batch/batch_run.hpp"
#include "host/batch/receipt.hpp"
#include "server/client/retrying.hpp"

namespace hashgrove::server {

struct SubmissionOrder {
  BatchRequest request;             // from as_submitted() or batch_of_job()
  std::optional<CheckLevel> check;  // by default `twice`, or the level of a job that was begun already
  std::optional<v1::Job> job{};     // the one that has all its keys, if that exists already
};

/// A batch may take several jobs, which are worked through one at a time.
///
/// Its calls throw Interrupted when the client is told to stop. All that it is given by reference must
/// outlive it.
class Submission {
 public:
  /// Claims the folder, with a new request id unless it has one. Only one process can submit to a folder.
  /// `found` hears of every key that the folder has files for.
  Submission(Client& client, Retrying& persist, const Folder& folder, SubmissionOrder order,
             const SurveyVisitor& found, const Events& events);

  [[nodiscard]] const BatchRun& batch() const { return batch_; }
  [[nodiscard]] const BatchDescription& description() const { return batch_.description(); }
  [[nodiscard]] std::size_t job_count() const { return jobs_.size(); }

  /// Makes the job of that number, in turn from 0, or finds it again; the calls below are then about it. Ids
  /// that have had a job never get a new one. Empty if there is no job any more, and none of its keys is
  /// missing.
  std::optional<v1::Job> open_job(std::size_t number);

  /// Whether the folder holds all of the job's keys, sound.
  [[nodiscard]] bool holds_keys_of_job() const { return missing_ + unsound_ == 0; }

  /// Stores the job's keys until it ends, and returns it. Those that the folder holds are fetched too, and
  /// compared: any difference is a MismatchError, and then no file is changed.
  v1::Job fetch(const v1::Job& job);

  /// After fetch(): stores the server's statement, and returns it. It is a MismatchError unless that is for
  /// the very keys that were received, and is by one of the `makers`, if there are any. Nothing if the job
  /// has none, as when a key is damaged or the server is too old.
  std::optional<SignedStatement> store_statement(const v1::Job& job, const std::set<std::string>& makers);

  /// Refuses unless fetch() has seen that every key is durable in the folder.
  void delete_job(const v1::Job& job);

 private:
  [[nodiscard]] const std::vector<std::uint32_t>& indices() const { return jobs_.at(number_); }
  [[nodiscard]] const ParameterSet& set_of_job() const { return description().set_of(indices().front()); }
  [[nodiscard]] std::uint64_t keys_of_job() const { return indices().size(); }
  [[nodiscard]] v1::CreateJobRequest request_for(std::size_t number) const;
  v1::Job ask_for_job(v1::CreateJobRequest request);
  v1::Job create_job();
  std::optional<v1::Job> find_job(const std::optional<v1::JobOrigin>& origin);
  void receive(const v1::FetchKeysResponse& message);
  void require_ordered(const v1::KeyRecord& record, std::uint64_t index) const;
  void require_same_as_held(const v1::KeyRecord& record) const;
  void require_same_as_receipt(const v1::KeyRecord& record, std::uint32_t index);

  Client& client_;
  Retrying& persist_;
  const Folder& folder_;
  std::optional<CheckLevel> check_;
  std::optional<v1::Job> given_job_;
  const Events& events_;
  bool folder_is_new_;
  bool was_complete_;
  std::set<std::uint32_t> unsound_indices_;
  BatchRun batch_;
  std::unique_ptr<BatchStore> store_;
  std::vector<std::vector<std::uint32_t>> jobs_;  // the indices of each one's ids

  // Of the open job.
  std::size_t number_ = 0;
  std::uint64_t keys_before_ = 0;  // in the jobs before it
  CheckLevel check_of_job_ = CheckLevel::twice;
  std::uint64_t missing_ = 0;
  std::uint64_t unsound_ = 0;
  std::uint64_t next_index_ = 0;
  std::vector<Digest> leaves_;  // of the keys that were received
  ReceiptMaker held_part_;      // of the keys so far of a part that the folder has already
};

}  // namespace hashgrove::server
