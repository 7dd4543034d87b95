// Jobs and tombstones as rows. Transactions lock a slice, then its job, and then its tenant, so none
// deadlocks.
#pragma once

#include "server/jobs/job.hpp"
#include "server/postgres/connection.hpp"

namespace hashgrove::server {

/// The format of the jobs that this version accepts.
inline constexpr int job_format = 1;

/// What job_of() reads. A statement may select more after them.
inline constexpr const char* job_fields =
    "number, id, tenant, request_id, params, check_level, count, named_ids, fingerprints, shares, "
    "own_recipients_digest, cache_level, sealing_work, key_bytes, request_bytes, digest, retention, "
    "is_transient, "
    "create_time, state, made, leaves, error, warning, end_time, expire_time, revision";
inline constexpr int job_field_count = 27;

/// A job of a set that only a later version has is a MachineError.
Job job_of(const Row& row);

/// `clauses` follow FROM jobs.
std::vector<Job> select_jobs(Connection& connection, const std::string& clauses,
                             const std::vector<Parameter>& parameters);
std::optional<Job> select_job(Connection& connection, const std::string& clauses,
                              const std::vector<Parameter>& parameters);
std::optional<Tombstone> select_tombstone(Connection& connection, const std::string& condition,
                                          const std::vector<Parameter>& parameters);

// The rest change rows within the caller's transaction.

std::int64_t next_job_number(Connection& connection);
/// The records, each with its checksum, as a bytea[]. Their positions go from `first` in steps of `step`.
Parameter stored_records(const Job& job, std::int64_t first, std::int64_t step,
                         std::span<const std::string> records);
void insert_request(Connection& connection, const Job& job, const JobRequest& request);

/// Locks the tenant's row, which it makes if there is none.
Usage lock_tenant(Connection& connection, const std::string& tenant);
bool request_id_is_taken(Connection& connection, const std::string& tenant, const std::string& request_id);

/// These three keep the tenant's usage in step. A new job needs lock_tenant() first, and the others its own
/// lock.
void insert_job(Connection& connection, const Job& job);
/// Raises the job's revision. `maker` is noted as a source of its keys, unless it is empty.
void save_job(Connection& connection, const Job& before, Job& job, const std::string& maker = "");
void delete_job(Connection& connection, const Job& job);

void insert_tombstone(Connection& connection, const Tombstone& tombstone, bool is_erased);

}  // namespace hashgrove::server
