// What the server knows of a job. Nothing in this folder uses Protobuf or gRPC, so that all of it can run
// under ThreadSanitizer.
#pragma once

#include <chrono>
#include <memory>

#include "host/engine/check_level.hpp"
#include "host/schemes/params.hpp"

namespace hashgrove::server {

using Time = std::chrono::sys_time<std::chrono::milliseconds>;

inline Time current_time() {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
}

/// A valid request, and what it will cost. Work is counted as leaf_work() counts it.
struct JobPlan {
  std::shared_ptr<const ParameterSet> set{};
  CheckLevel check = CheckLevel::twice;
  bool any_check_will_do = false;  // the request named no level; not stored
  std::uint64_t count = 0;
  bool named_ids = false;
  std::vector<std::string> fingerprints{};  // sorted, of the recipients that all keys and shares have
  std::vector<std::string> shares{};        // the fingerprint of each share's own recipient
  std::string own_recipients_digest{};      // empty unless keys have recipients of their own
  std::optional<unsigned> cache_level{};    // only if it is not the set's default
  std::uint64_t sealing_work = 0;           // of one key
  std::uint64_t key_bytes = 0;              // the most that one record takes
  std::uint64_t request_bytes = 0;          // of its JobRequest
  std::string digest{};                     // equal for requests that ask for the same

  [[nodiscard]] std::uint64_t key_work() const {
    return set->key_work() * (check == CheckLevel::sample ? 1 : 2) + sealing_work;
  }
  [[nodiscard]] std::uint64_t work() const { return count * key_work(); }
  [[nodiscard]] std::uint64_t bytes_for(std::uint64_t keys) const { return keys * key_bytes + request_bytes; }
};

/// The bulky part of a request, which stays on the disk until keys are sealed.
struct JobRequest {
  /// In order, each followed by a line feed, or empty if they are numbered. A key that has a recipient of its
  /// own has a tab after its id, and then that recipient's place in the list below.
  std::string ids{};
  /// Those of all keys, then those of the shares, and then the keys' own, sorted by fingerprint.
  std::vector<std::string> recipients{};
};

/// What JobPlan::digest must be. Stored jobs are compared by it, so it can never change for the same request.
std::string digest_of(const JobPlan& plan, const JobRequest& request);

/// Whether the request repeats the one that made a job of the plan `stored`. One that names no check level
/// repeats a job of any, so a request id still finds a job that was accepted under another default.
bool asks_for_the_same(const JobPlan& plan, const JobRequest& request, const JobPlan& stored);

/// The database holds these numbers.
enum class JobState : std::uint8_t { queued = 0, running = 1, succeeded = 2, cancelled = 3, failed = 4 };

struct Job {
  std::int64_t number = 0;  // counts the jobs of all tenants, so callers never see it
  std::string id{};
  std::string tenant{};
  std::string request_id{};
  JobPlan plan{};
  JobState state = JobState::queued;
  std::uint64_t made = 0;  // the keys with an index below this are committed, and no others are ever sent
  std::string error{};
  std::string warning{};
  Time create_time{};
  Time end_time{};
  Time expire_time{};
  bool has_key_checksums = true;  // its rows of keys and of the request; a job of format 1 has none
  /// That of the server which accepted it, since another may end it. Only a shared store keeps it.
  std::optional<std::chrono::milliseconds> retention{};
  /// It carries one GenerateKeys call through a shared store. It is not listed, and leaves no tombstone.
  bool is_transient = false;
  std::uint64_t leaves = 0;    // built and checked, in whole keys and in unfinished ones
  std::uint64_t revision = 0;  // grows with every change

  [[nodiscard]] bool ended() const { return state != JobState::queued && state != JobState::running; }
  /// What it takes now or has been promised.
  [[nodiscard]] std::uint64_t stored_bytes() const { return plan.bytes_for(ended() ? made : plan.count); }
  [[nodiscard]] std::uint64_t pending_work() const {
    return ended() ? 0 : (plan.count - made) * plan.key_work();
  }
  [[nodiscard]] std::uint64_t completed_work() const;

  /// `usual_retention` is for a job that has none of its own.
  void end(JobState final_state, Time now, std::chrono::milliseconds usual_retention);
};

/// What a tenant's jobs hold.
struct Usage {
  std::uint64_t jobs = 0;
  std::uint64_t unfinished_jobs = 0;
  std::uint64_t pending_work = 0;
  std::uint64_t stored_bytes = 0;
};

/// The databases hold these numbers. A job is `lost` if a restored database has forgotten it.
enum class Fate : std::uint8_t { deleted = 0, expired = 1, lost = 2 };

/// What is left, for ever, of a job that is gone.
struct Tombstone {
  std::int64_t number;
  std::string job_id;
  std::string tenant;
  std::string request_id;
  Fate fate;
  Time time;
};

/// A record as a database holds it: with a checksum that ties it to its job and its position, which the
/// record's own checksum does not. Positions below 0 hold the request: its ids, and then its recipients.
std::string with_checksum(const Job& job, std::int64_t position, const std::string& record);
/// Nothing if it is damaged.
std::optional<std::string> without_checksum(const Job& job, std::int64_t position, std::string stored);
inline constexpr std::size_t key_checksum_bytes = 8;
inline constexpr std::int64_t ids_position = -1;

}  // namespace hashgrove::server
