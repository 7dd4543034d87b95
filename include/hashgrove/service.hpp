// Having a hashgrove server make keys. These calls need gRPC, so they are only in hashgrove::service, which a
// program links in place of hashgrove::hashgrove. An error that the server gives has its reason as its code.
#pragma once

#include <chrono>

#include "hashgrove/keygen.hpp"

namespace hashgrove::inline common {

/// Where a server is, and the files with which the two sides know each other.
struct ServerAccess {
  std::string address;       ///< HOST:PORT, or several of one service with commas between them
  std::optional<Path> ca{};  ///< by default the system's authorities
  std::optional<Path> token_file{};
  std::optional<Path> certificate{};
  std::optional<Path> private_key{};  ///< unless it is in the certificate's file
  bool insecure = false;              ///< no TLS; only for a loopback address
};

}  // namespace hashgrove::inline common

namespace hashgrove::api {

struct SubmitOptions {
  ServerAccess server;
  /// How long a server that has answered may then be away or out of order, before its error is passed on.
  std::chrono::seconds retry_for{120};
  bool keep_job = false;  ///< leave the job on the server when all its keys are here
  /// If there are any, each job's statement must be by one of them; see CheckOptions.
  std::vector<Path> makers{};
};

struct SubmitResult {
  BatchResult keys{};
  bool was_stopped = false;  ///< by should_stop; the job stays on the server
  std::uint64_t jobs_in_trouble =
      0;  ///< they fell short or have a warning, as notes have said, and stay there too
};

/// As make_batch, but the server makes the keys. It takes no passphrase, shard, quorum or maker. It verifies
/// the statement that the server signs for each job, and stores it with the keys.
[[nodiscard]] SubmitResult submit(const Path& folder, const BatchOptions& batch, const SubmitOptions& options,
                                  const Events& events = {});

/// What submit would have left to do. It writes nothing and makes no job, but the server refuses what it
/// would refuse. The plan has no estimate of the time.
[[nodiscard]] BatchPlan plan_submission(const Path& folder, const BatchOptions& batch,
                                        const SubmitOptions& options, const Events& events = {});

struct FetchOptions {
  ServerAccess server;
  std::chrono::seconds retry_for{120};  ///< as in SubmitOptions
  bool pack = false;
  std::vector<Path> makers{};  ///< as in SubmitOptions
};

/// Collects the keys of a job that any program created, as a batch, and waits for those that are not yet
/// made. The job stays on the server.
[[nodiscard]] SubmitResult fetch_job(const Path& folder, const std::string& job_id,
                                     const FetchOptions& options, const Events& events = {});

/// Texts that do not apply are empty, and times are as in RFC 3339.
struct JobInfo {
  std::string job_id;
  std::string request_id;
  std::string state;  ///< "queued", "running", "succeeded", "failed" or "cancelled"
  std::string params;
  std::string check;
  std::vector<std::string> recipients;
  std::uint64_t count;
  std::uint64_t keys_made;
  std::uint64_t total_work;
  std::uint64_t completed_work;
  std::uint64_t stored_bytes;
  std::string create_time;
  std::string end_time;
  std::string expire_time;
  std::string blocked_reason;
  std::string error;
  std::string warning;
  std::string tenant;
};

/// The jobs of the caller's tenant, newest first. An operator gets those of all.
[[nodiscard]] std::vector<JobInfo> list_jobs(const ServerAccess& server);
[[nodiscard]] JobInfo get_job(const ServerAccess& server, const std::string& job_id);
JobInfo cancel_job(const ServerAccess& server, const std::string& job_id);
/// It erases the job's keys from the server.
void delete_job(const ServerAccess& server, const std::string& job_id);

/// Whether the server can make keys now; or, for `liveness`, only whether it is running.
[[nodiscard]] bool is_serving(const ServerAccess& server, bool liveness = false);

}  // namespace hashgrove::api
