// The store that any number of servers share. docs/replicas.md describes it.
#pragma once

#include "server/postgres/membership.hpp"
#include "server/postgres/notices.hpp"

namespace hashgrove::server {

struct ServerEntry {
  std::string name;
  std::string version;
  bool makes_keys;
  bool is_running;
  bool takes_calls;
  std::string id;
};

class PostgresStore final : public JobStore {
 public:
  PostgresStore(const DatabaseUrl& url, MemberOptions options)
      : member_(url, std::move(options)), notices_(url) {}

  /// Tells the other servers not to count on this one's device.
  void stop_making_keys() { member_.stop_making_keys(); }
  [[nodiscard]] std::string server_id() const { return member_.server_id(); }
  std::vector<ServerEntry> servers();

  /// Copies the jobs and the tombstones of another store, in one transaction, and leaves out those that it
  /// has already. `before_commit` is called when all is written. A request id that has another job here is an
  /// InputError.
  void take_over(JobStore& source, std::span<const Tombstone> tombstones, std::chrono::milliseconds retention,
                 const std::function<void()>& before_commit);

  [[nodiscard]] bool is_shared() const override { return true; }
  [[nodiscard]] StoreCondition condition() const override { return member_.condition(); }
  [[nodiscard]] Time now() const override { return member_.now(); }
  [[nodiscard]] std::map<std::string, Usage> recent_usage() const override { return member_.recent_usage(); }

  std::optional<Job> find(const std::string& job_id) override;
  std::optional<Job> find_request(const std::string& tenant, const std::string& request_id) override;
  std::optional<Job> await_change(const Job& seen, const std::function<bool()>& keep_waiting) override;
  std::vector<Job> newest(const std::optional<std::string>& tenant, std::int64_t below,
                          std::size_t most) override;
  std::vector<Job> due_to_expire(Time time) override;
  Usage usage(const std::string& tenant) override;
  std::optional<Tombstone> tombstone_of_job(const std::string& job_id) override;
  std::optional<Tombstone> tombstone_of_request(const std::string& tenant,
                                                const std::string& request_id) override;
  JobRequest request_of(const Job& job) override;
  std::vector<std::string> records(const Job& job, std::uint64_t first, std::uint64_t end) override;

  /// PostgreSQL cannot hold space in advance.
  bool has_room_for(const JobPlan& /*plan*/) override { return true; }
  std::optional<Job> add(Job job, const JobRequest& request,
                         const std::function<void(const Usage&)>& admit) override;
  std::optional<Job> update(std::int64_t number, const JobChange& change) override;
  bool write_tombstone(const Job& job, Fate fate, Time time) override;
  std::vector<std::int64_t> unerased() override;
  void erase(std::int64_t number, const std::function<void()>& between_steps) override;

  std::vector<Offer> offers(std::size_t most) override;
  void announce_offers_to(std::function<void()> hear) override {
    notices_.announce_offers_to(std::move(hear));
  }
  std::optional<Lease> lease(std::int64_t job, std::uint64_t keys, std::chrono::milliseconds term) override;
  std::set<std::uint64_t> renew(std::span<const Lease> leases, std::chrono::milliseconds term) override;
  void release(std::span<const Lease> leases) override;
  std::optional<Job> commit(const Lease& lease, std::span<const std::string> records, std::uint64_t leaves,
                            const JobChange& settle) override;
  std::map<std::string, double> work_had() override;
  void warn_of_own_keys(const std::string& warning) override;

  void recover(const std::function<void()>& repairs) override { member_.recover(repairs); }
  void write_off(const std::string& tenant, const std::string& request_id, Time time) override;

 private:
  Membership member_;
  Notices notices_;
};

}  // namespace hashgrove::server
