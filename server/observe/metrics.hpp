// Prometheus metrics. docs/server.md lists them. No label holds a caller's own text.
#pragma once

#include "server/config/address.hpp"
#include "server/jobs/job.hpp"

namespace hashgrove::server {

/// What the gauges show.
struct Condition {
  std::string backend;  // empty without a device
  bool device_in_service;
  unsigned workers;
  bool storage_works;
  bool data_is_trusted;
  bool reserve_is_whole;
  bool audit_works;
  bool config_is_current;
  bool issuer_works;
  std::optional<std::chrono::sys_seconds> certificate_expiry;
  std::map<std::string, Usage> tenants;
};

/// Thread-safe.
class Metrics {
 public:
  Metrics();
  Metrics(const Metrics&) = delete;
  Metrics& operator=(const Metrics&) = delete;
  ~Metrics();

  /// Serves them over HTTP at /metrics. Returns the address, with the port that it got.
  Address expose(Address address);

  void count_call(const std::string& method, const std::string& tenant, const std::string& code,
                  const std::string& reason, std::chrono::duration<double> time);
  void count_keys(const std::string& tenant, const JobPlan& plan, std::uint64_t keys);
  void count_launch(std::size_t orders);
  void count_failed_check();
  void count_lost_lease();
  void show(const Condition& condition);

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace hashgrove::server
