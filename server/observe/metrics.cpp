#include "server/observe/metrics.hpp"

#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <utility>

namespace hashgrove::server {

struct Metrics::Families {
  using Counters = prometheus::Family<prometheus::Counter>;
  using Gauges = prometheus::Family<prometheus::Gauge>;

  [[nodiscard]] Counters& counters(const std::string& name, const std::string& help) const {
    return prometheus::BuildCounter().Name("hashgrove_" + name).Help(help).Register(*registry);
  }
  [[nodiscard]] Gauges& gauges(const std::string& name, const std::string& help) const {
    return prometheus::BuildGauge().Name("hashgrove_" + name).Help(help).Register(*registry);
  }

  std::shared_ptr<prometheus::Registry> registry = std::make_shared<prometheus::Registry>();
  Counters& calls = counters("calls_total", "Calls that have ended");
  prometheus::Family<prometheus::Histogram>& call_seconds = prometheus::BuildHistogram()
                                                                .Name("hashgrove_call_seconds")
                                                                .Help("How long calls took")
                                                                .Register(*registry);
  Counters& keys = counters("keys_total", "Keys made");
  Counters& work = counters("work_total", "The work of the keys made, in SHA-256 compressions");
  prometheus::Counter& launches = counters("launches_total", "Launches that passed their checks").Add({});
  prometheus::Counter& shared_launches =
      counters("shared_launches_total", "Launches that served more than one job or call").Add({});
  prometheus::Counter& failed_checks =
      counters("failed_checks_total", "Checks that the device failed").Add({});
  prometheus::Counter& lost_leases =
      counters("lost_leases_total",
               "Work dropped because its job had ended, or another server had taken it over")
          .Add({});

  Gauges& workers = gauges("workers", "The servers of this service whose device is at work");
  Gauges& data_ok = gauges("data_ok", "0 while the database is damaged, or may have gone back");
  Gauges& issuer_ok = gauges("issuer_ok", "0 while the key set of the OIDC provider cannot be fetched");
  Gauges& device_in_service = gauges("device_in_service", "0 once the device has failed");
  Gauges& storage_ok = gauges("storage_ok", "0 while keys cannot be committed");
  Gauges& disk_reserve_ok = gauges("disk_reserve_ok", "0 while the disk is too full to hold the reserve");
  Gauges& audit_ok = gauges("audit_ok", "0 while the audit log cannot be written");
  Gauges& config_ok =
      gauges("config_ok", "0 while the configuration's files are refused, and older ones serve");
  Gauges& certificate_expiry =
      gauges("certificate_expiry_timestamp_seconds", "When the TLS certificate expires");
  Gauges& jobs = gauges("jobs", "Stored jobs, ended or not");
  Gauges& unfinished_jobs = gauges("unfinished_jobs", "Jobs that are queued or running");
  Gauges& pending_work = gauges("pending_work", "Work ordered and not yet done, in SHA-256 compressions");
  Gauges& stored_bytes = gauges("stored_bytes", "What jobs take or have been promised");

  std::mutex tenants_mutex;
  std::map<std::string, Usage> tenants_shown;

  std::unique_ptr<prometheus::Exposer> exposer;
};

Metrics::Metrics() : families_(std::make_unique<Families>()) {}

Metrics::~Metrics() = default;

Address Metrics::expose(Address address) {
  // The HTTP library takes only numbers.
  if (!address.is_numeric() && address.is_loopback()) address.host = "127.0.0.1";
  try {
    families_->exposer = std::make_unique<prometheus::Exposer>(address.text());
  } catch (const std::exception&) {
    throw MachineError("cannot serve metrics on " + address.text() +
                       ": the port is taken or not allowed, or the address is not this machine's");
  }
  families_->exposer->RegisterCollectable(families_->registry);
  address.port = static_cast<std::uint16_t>(families_->exposer->GetListeningPorts().at(0));
  return address;
}

void Metrics::count_call(const std::string& method, const std::string& tenant, const std::string& code,
                         const std::string& reason, std::chrono::duration<double> time) {
  families_->calls.Add({{"method", method}, {"tenant", tenant}, {"code", code}, {"reason", reason}})
      .Increment();
  const prometheus::Histogram::BucketBoundaries seconds = {0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 60, 600};
  families_->call_seconds.Add({{"method", method}}, seconds).Observe(time.count());
}

void Metrics::count_keys(const std::string& tenant, const JobPlan& plan, std::uint64_t keys) {
  // Callers can compose billions of HSS sets, and a series is kept for ever.
  const bool composed = plan.set->family == Family::hss && plan.set->layers.size() > 1;
  families_->keys.Add({{"tenant", tenant}, {"params", composed ? "HSS" : plan.set->name}})
      .Increment(static_cast<double>(keys));
  families_->work.Add({{"tenant", tenant}}).Increment(static_cast<double>(keys * plan.key_work()));
}

void Metrics::count_launch(std::size_t orders) {
  families_->launches.Increment();
  if (orders > 1) families_->shared_launches.Increment();
}

void Metrics::count_failed_check() { families_->failed_checks.Increment(); }

void Metrics::count_lost_lease() { families_->lost_leases.Increment(); }

void Metrics::show(const Condition& condition) {
  const auto set = [](Families::Gauges& family, const prometheus::Labels& labels, auto value) {
    family.Add(labels).Set(static_cast<double>(value));
  };
  Families& all = *families_;
  if (!condition.backend.empty())
    set(all.device_in_service, {{"backend", condition.backend}}, condition.device_in_service);
  set(all.workers, {}, condition.workers);
  set(all.data_ok, {}, condition.data_is_trusted);
  set(all.issuer_ok, {}, condition.issuer_works);
  set(all.storage_ok, {}, condition.storage_works);
  set(all.disk_reserve_ok, {}, condition.reserve_is_whole);
  set(all.audit_ok, {}, condition.audit_works);
  set(all.config_ok, {}, condition.config_is_current);
  if (condition.certificate_expiry)
    set(all.certificate_expiry, {}, condition.certificate_expiry->time_since_epoch().count());
  const std::scoped_lock lock(all.tenants_mutex);
  for (const auto& [tenant, usage] : std::exchange(all.tenants_shown, condition.tenants)) {
    if (condition.tenants.contains(tenant)) continue;
    for (Families::Gauges* family : {&all.jobs, &all.unfinished_jobs, &all.pending_work, &all.stored_bytes})
      family->Remove(&family->Add({{"tenant", tenant}}));
  }
  for (const auto& [tenant, usage] : condition.tenants) {
    set(all.jobs, {{"tenant", tenant}}, usage.jobs);
    set(all.unfinished_jobs, {{"tenant", tenant}}, usage.unfinished_jobs);
    set(all.pending_work, {{"tenant", tenant}}, usage.pending_work);
    set(all.stored_bytes, {{"tenant", tenant}}, usage.stored_bytes);
  }
}

}  // namespace hashgrove::server
