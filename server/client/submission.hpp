// A batch folder that is filled by a server's job.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "host/batch/batch_run.hpp"
#include "server/client/client.hpp"

namespace hashgrove::server {

struct SubmissionOrder {
  const ParameterSet& set;
  IdList ids;
  const Recipients& recipients;
  CheckLevel check;
  /// How long a server that has answered may then be away or out of order, before its error is passed on.
  std::chrono::seconds retry_for;
};

struct SubmissionObserver {
  /// Every key that the folder has files for, at the start.
  std::function<void(const SurveyedKey&)> found;
  /// Each new key, once it is durable.
  std::function<void(const v1::KeyRecord&)> published;
  std::function<void(const v1::Job&)> progress;
  /// An id whose key the server's disk has damaged. It is skipped.
  std::function<void(const std::string& id)> damaged;
  /// Once for each time that the server goes away, or stops making keys.
  std::function<void(const CallError&)> retrying;
};

/// Its calls throw Interrupted when the client is told to stop. All that it is given must outlive it.
class Submission {
 public:
  /// Claims the folder, with a new request id unless it has one. Only one process can submit to a folder.
  Submission(Client& client, const Folder& folder, const SubmissionOrder& order, SubmissionObserver observer);

  [[nodiscard]] const BatchTally& tally() const { return batch_.tally(); }

  /// Makes the job, or finds it again. A folder that holds keys never gets a new one. Empty if there is no
  /// job any more, and no key is missing.
  std::optional<v1::Job> open_job();

  /// Stores the job's keys until it ends, and returns it. Those that the folder holds are fetched too, and
  /// compared: any difference is a MismatchError, and then no file is changed.
  v1::Job fetch(const v1::Job& job);

  /// Refuses unless fetch() has seen that every key is durable in the folder.
  void delete_job(const v1::Job& job);

 private:
  std::optional<v1::Job> find_job();
  void receive(const v1::FetchKeysResponse& message);
  void require_ordered(const v1::KeyRecord& record, std::uint64_t index) const;
  void require_same_as_held(const v1::KeyRecord& record) const;
  void persist(const std::function<void()>& call);

  Client& client_;
  const Folder& folder_;
  const SubmissionOrder& order_;
  SubmissionObserver observer_;
  v1::CreateJobRequest request_;
  bool folder_is_new_;
  BatchRun batch_;
  std::uint64_t next_index_ = 0;
  bool server_has_answered_ = false;
  std::optional<std::chrono::steady_clock::time_point> away_since_;
};

}  // namespace hashgrove::server
