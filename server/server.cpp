#include "server/server.hpp"

#include <sys/stat.h>

#include "host/base/machine.hpp"
#include "host/base/version.hpp"
#include "server/key_making.hpp"
#include "server/rpc/key_service.hpp"
#include "server/rpc/transport.hpp"
#include "server/statements.hpp"
#include "server/storage.hpp"

namespace hashgrove::server {
namespace {

using namespace std::chrono_literals;

/// The health check that stays SERVING while stored keys can be fetched, even if none can be made.
constexpr const char* liveness_service = "liveness";
/// The one that is SERVING while this server can answer calls, and so belongs in a load balancer.
constexpr const char* readiness_service = "readiness";

constexpr std::uint64_t room_for_a_few_lines = 16 << 10;

// Under the 30 seconds after which Kubernetes kills.
constexpr std::chrono::seconds longest_drain = 20s;

LiveConfig open_config(const ServerOptions& options) {
  if (options.config_is_named) read_config(options.config_file);
  return {options.config_file, !options.insecure && options.takes_calls};
}

FixedSettings settings_in_force(const ServerOptions& options, const Config& config) {
  FixedSettings settings = config.fixed;
  settings.listen = options.listen.value_or(settings.listen);
  if (options.metrics) settings.metrics = options.metrics;
  if (options.health) settings.health = options.health;
  if (options.database) settings.database.emplace(*options.database);
  if (options.insecure && options.takes_calls && !settings.listen.is_loopback()) {
    throw InputError("--insecure is refused on " + settings.listen.text() +
                     ", which is not a loopback address. Listen on localhost, or use --init to set up TLS");
  }
  if (!settings.database && !(options.takes_calls && options.makes_keys))
    throw InputError(
        "a server that is only a front, or only a worker, needs a --database that it shares with others");
  return settings;
}

/// Calls `step` after every pause, on a thread of its own, until it is destroyed.
std::jthread repeating(std::chrono::milliseconds pause, std::function<void(const std::stop_token&)> step) {
  return std::jthread([pause, step = std::move(step)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    while (!never.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) step(stop);
  });
}

class Server {
 public:
  explicit Server(const ServerOptions& options)
      : config_(open_config(options)),
        at_start_(config_.current()),
        settings_(settings_in_force(options, *at_start_)),
        engines_(options.makes_keys ? open_engines(options.backend, options.threads) : std::vector<Engine>()),
        backend_(engines_.empty() ? "" : engines_[0].backend().name()),
        device_in_service_(!engines_.empty() && !name_is_taken(options.data / fault_marker())),
        storage_(options.data, settings_.database, settings_,
                 {.name = host_name() + ":" + full_path(options.data).native(),
                  .backend = backend_,
                  .makes_keys = device_in_service_,
                  .takes_calls = options.takes_calls}),
        audit_(open_audit_log(options.config_file)),
        reception_{config_, audit_, metrics_, std::bind_front(&Server::spare_in_use, this)},
        jobs_(store(), {.engines = engines_,
                        .make_sealer = make_sealer,
                        .retention = [this] { return config_.current()->retention; },
                        .clock = [this] { return store().now(); },
                        .lease_term = settings_.lease,
                        .events = events(),
                        .device_in_service = device_in_service_}),
        service_(reception_, jobs_, backend_, data().path()) {
    if (options.takes_calls) maker_ = first_maker();
    if (options.takes_calls)
      endpoints_.grpc = transport_.emplace(settings_.listen, *at_start_, service_).address();
    if (settings_.health) endpoints_.health = health_transport_.emplace(*settings_.health).address();
    if (settings_.metrics) endpoints_.metrics = metrics_.expose(*settings_.metrics);
  }

  void run(const std::function<void(const Endpoints&)>& started, const std::function<bool()>& should_stop) {
    show_health();
    show_metrics();
    announce();
    started(endpoints_);
    // Apart, because the disk may keep either waiting, and health must not.
    const std::jthread tidier = repeating(500ms, std::bind_front(&Server::tidy, this));
    const std::jthread reloader = repeating(500ms, [this](const std::stop_token& /*stop*/) { reload(); });
    const std::jthread gauges = repeating(500ms, [this](const std::stop_token& /*stop*/) { show_metrics(); });
    const std::jthread key_fetcher =
        repeating(500ms, [this](const std::stop_token& /*stop*/) { refresh_issuer(); });
    while (!should_stop()) tick(config_.current()->stall_timeout);

    log(Level::info, "draining", {{"open_calls", reception_.open_calls.load()}});
    reception_.draining = true;
    storage_.stop_making_keys();
    jobs_.drain();
    const auto deadline = std::chrono::steady_clock::now() + longest_drain;
    do {
      tick(2s);
    } while (reception_.open_calls > 0 && std::chrono::steady_clock::now() < deadline);
    audit_.note("server_stopped", {});
    log(Level::info, "audit_log_closed", {{"head", audit_.head()}});
  }

 private:
  JobStore& store() { return storage_.store(); }
  [[nodiscard]] const Folder& data() const { return storage_.folder(); }

  /// The fingerprint. A default maker that is lost, or finds no room, must not keep stored keys from being
  /// fetched.
  [[nodiscard]] std::string first_maker() const {
    try {
      return service_maker(*at_start_, data().path())->fingerprint();
    } catch (const Error& error) {
      if (at_start_->maker) throw;
      log(Level::error, "statement_failed", {{"message", std::string(error.what())}});
      return "";
    }
  }

  AuditLog open_audit_log(const Path& config_file) {
    const std::optional<Path>& chosen = settings_.audit_log;
    struct stat of_data{};
    struct stat other{};
    audit_is_beside_the_data_ = !chosen || (stat(data().path().c_str(), &of_data) == 0 &&
                                            stat(absolute(*chosen).parent_path().c_str(), &other) == 0 &&
                                            of_data.st_dev == other.st_dev);
    try {
      return {chosen.value_or(data().path() / "audit.log"),
              [this] { return audit_is_beside_the_data_ && storage_.give_up_spare(room_for_a_few_lines); },
              [this] { return storage_.server_id(); }, data().path() / audit_head_file};
    } catch (const std::runtime_error& error) {
      if (!chosen) throw;
      throw InputError(shown(config_file) + ": server.audit_log: " + error.what());
    }
  }

  std::uint64_t spare_in_use() {
    return audit_is_beside_the_data_ && !storage_.has_whole_spare() ? settings_.spare_bytes : 0;
  }

  /// While this file exists, the device stays out of service, across restarts too.
  [[nodiscard]] std::string fault_marker() const { return "out-of-service." + backend_; }

  [[nodiscard]] std::string fault_remedy() const {
    return "Test it with 'hashgrove crosscheck'. Then remove " + shown(data().path() / fault_marker()) +
           " and restart, or restart with another --backend";
  }

  JobEvents events() {
    const auto about = [](const Job& job) -> JsonFields {
      return {{"tenant", job.tenant}, {"job_id", job.id}, {"keys", std::to_string(job.made)}};
    };
    return {.launch_finished = std::bind_front(&Metrics::count_launch, &metrics_),
            .keys_made = std::bind_front(&Metrics::count_keys, &metrics_),
            .job_ended =
                [this, about](const Job& job) {
                  JsonFields fields = about(job);
                  if (!job.error.empty()) fields.emplace_back("message", job.error);
                  const char* event = job.error.empty() ? "job_succeeded" : "job_failed";
                  log(job.error.empty() ? Level::info : Level::error, event, fields);
                  audit_.note(event, fields);
                },
            .job_expired =
                [this, about](const Job& job) {
                  log(Level::info, "job_expired", about(job));
                  audit_.note("job_expired", about(job));
                },
            .lease_lost =
                [this](const Job& job) {
                  metrics_.count_lost_lease();
                  log(Level::info, "lease_lost", {{"tenant", job.tenant}, {"job_id", job.id}});
                },
            .device_failed = std::bind_front(&Server::note_fault, this),
            .storage_changed =
                [this](const std::string& cause) {
                  storage_works_ = cause.empty();
                  if (cause.empty()) log(Level::info, "storage_recovered");
                  if (!cause.empty()) log(Level::error, "storage_failed", {{"message", cause}});
                }};
  }

  void note_fault(const DeviceFault& fault) {
    JsonFields fields = {{"backend", backend_},
                         {"message", fault.message},
                         {"remedy", fault.gave_wrong_answer ? fault_remedy() : "Restart the server"}};
    if (fault.gave_wrong_answer) {
      metrics_.count_failed_check();
      try {
        storage_.give_up_spare(room_for_a_few_lines);
        std::ignore = data().publish(fault_marker(), as_bytes(timestamp() + " " + fault.message + "\n"),
                                     private_file_mode);
      } catch (const std::runtime_error& error) {
        fields.emplace_back("not_recorded", std::string(error.what()));
      }
    }
    device_in_service_ = false;
    storage_.stop_making_keys();
    log(Level::error, "device_out_of_service", fields);
    audit_.note("device_out_of_service", fields);
  }

  void announce() {
    JsonFields fields = {{"version", program_version()}};
    if (endpoints_.grpc)
      fields.insert(fields.end(),
                    {{"address", endpoints_.grpc->text()}, {"tls", at_start_->identity.has_value()}});
    if (!engines_.empty())
      fields.insert(fields.end(), {{"backend", backend_}, {"device", engines_[0].backend().description()}});
    if (!maker_.empty()) fields.emplace_back("maker", maker_);
    if (endpoints_.metrics) fields.emplace_back("metrics", endpoints_.metrics->text());
    if (settings_.database) fields.emplace_back("database", settings_.database->name());
    log(Level::info, "server_started", fields);
    audit_.note("server_started", fields);
    if (!engines_.empty() && !device_in_service_)
      log(Level::error, "device_out_of_service", {{"backend", backend_}, {"remedy", fault_remedy()}});
    log_changes_of_store();
    if (transport_ && at_start_->tenants.empty()) log(Level::warning, "no_tenants");
  }

  void tick(std::chrono::seconds stall_timeout) {
    show_health();
    log_changes_of_store();
    reception_.watchdog.cancel_those_waiting_longer_than(stall_timeout);
    std::this_thread::sleep_for(50ms);
  }

  void log_changes_of_store() {
    const StoreCondition now = store().condition();
    const StoreCondition before = std::exchange(store_condition_logged_, now);
    if (now.doubt && now.doubt != before.doubt) {
      log(Level::error, "data_in_doubt",
          {{"message", now.doubt->cause},
           {"remedy", std::string("See 'hashgrove database status', and the manual's page on restoring")}});
    }
    if (!now.doubt && before.doubt) log(Level::info, "data_trusted");
    if (!now.outage.empty() && now.outage != before.outage)
      log(Level::error, "database_away", {{"message", now.outage}});
    if (now.outage.empty() && !before.outage.empty()) log(Level::info, "database_back");
  }

  void show_health() {
    const StoreCondition condition = store().condition();
    const bool alive = !reception_.draining;
    const bool answers = alive && condition.outage.empty() && audit_.works();
    const bool has_device = device_in_service_ || (transport_ && condition.other_workers > 0);
    const bool makes_keys = answers && has_device && storage_works_ && !condition.doubt;
    // Watchers hear of every call, changed or not.
    const std::array health = {alive, answers, makes_keys};
    if (std::exchange(health_shown_, health) == health) return;
    for (std::optional<Transport>* transport : {&transport_, &health_transport_}) {
      if (!*transport) continue;
      (*transport)->set_serving("", makes_keys);
      (*transport)->set_serving(key_service_name, makes_keys);
      (*transport)->set_serving(readiness_service, answers);
      (*transport)->set_serving(liveness_service, alive);
    }
  }

  void show_metrics() {
    const std::shared_ptr<const LoadedConfig> config = config_.current();
    const StoreCondition of_store = store().condition();
    Condition condition{backend_,
                        device_in_service_,
                        of_store.other_workers + (device_in_service_ ? 1 : 0),
                        storage_works_ && !of_store.doubt && of_store.outage.empty(),
                        !of_store.doubt,
                        reserve_is_whole_,
                        audit_.works(),
                        config_is_current_,
                        !config->oidc || reception_.issuer.last_fetch_worked(),
                        config->identity ? std::optional(config->identity->expiry) : std::nullopt,
                        {}};
    std::map<std::string, Usage> usage = store().recent_usage();
    for (const Tenant& tenant : config->tenants) {
      if (transport_) condition.tenants[tenant.name] = usage[tenant.name];
    }
    metrics_.show(condition);
  }

  void refresh_issuer() {
    const std::shared_ptr<const LoadedConfig> config = config_.current();
    try {
      if (config->oidc && transport_) reception_.issuer.refresh(*config->oidc);
      if (reception_.issuer.last_fetch_worked()) issuer_failure_.clear();
    } catch (const std::exception& error) {
      if (std::exchange(issuer_failure_, error.what()) != error.what())
        log(Level::error, "issuer_keys_not_fetched", {{"message", issuer_failure_}});
    }
  }

  void reload() {
    try {
      if (!config_.reload_if_changed()) return;
      const std::shared_ptr<const LoadedConfig> config = config_.current();
      if (transport_) transport_->use_certificates_of(*config);
      config_is_current_ = true;
      log(Level::info, "config_reloaded");
      audit_.note("config_reloaded", {});
      if (const std::vector<std::string> names = needing_a_restart(*at_start_, *config); !names.empty())
        log(Level::warning, "restart_needed", {{"settings", names}});
    } catch (const std::exception& error) {
      config_is_current_ = false;
      log(Level::error, "config_refused", {{"message", std::string(error.what())}});
      use_certificates_in_force();
    }
  }

  /// A refused reload may still have changed the clients' authorities.
  void use_certificates_in_force() {
    try {
      if (transport_) transport_->use_certificates_of(*config_.current());
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): that is the refusal which was logged
    }
  }

  void tidy(const std::stop_token& stop) {
    try {
      // Without this, a server that gets no calls because it looks unhealthy would never find out.
      if (!audit_.works()) audit_.record("audit_log_recovered", {});
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): it still fails, as has been logged
    }
    try {
      jobs_.tidy([&] {
        if (stop.stop_requested()) throw Refusal(Code::shutting_down, "the server is stopping");
      });
      tidy_failure_.clear();
    } catch (const std::exception& error) {
      if (!stop.stop_requested() && std::exchange(tidy_failure_, error.what()) != error.what())
        log(Level::error, "erasure_failed", {{"message", tidy_failure_}});
    }
    storage_.keep_mark_fresh();
    const bool whole = storage_.replenish();
    if (reserve_is_whole_.exchange(whole) != whole)
      log(whole ? Level::info : Level::warning, whole ? "disk_has_room" : "disk_full");
  }

  // What can be refused without a trace on the disk comes first.
  LiveConfig config_;
  const std::shared_ptr<const LoadedConfig> at_start_;
  const FixedSettings settings_;
  const std::vector<Engine> engines_;
  const std::string backend_;
  std::atomic<bool> device_in_service_;
  Storage storage_;
  bool audit_is_beside_the_data_ = true;
  AuditLog audit_;
  Metrics metrics_;
  Reception reception_;

  std::atomic<bool> storage_works_ = true;
  std::atomic<bool> reserve_is_whole_ = true;
  std::atomic<bool> config_is_current_ = true;
  std::optional<std::array<bool, 3>> health_shown_;
  StoreCondition store_condition_logged_;
  std::string tidy_failure_;
  std::string issuer_failure_;
  std::string maker_;

  Jobs jobs_;
  KeyService service_;
  std::optional<Transport> transport_;
  std::optional<Transport> health_transport_;
  Endpoints endpoints_;
};

}  // namespace

void check_config(const ServerOptions& options) {
  const std::shared_ptr<const LoadedConfig> config = open_config(options).current();
  const FixedSettings settings = settings_in_force(options, *config);
  require_folder_for(options.data, settings.database.has_value());
  if (settings.audit_log && absolute(*settings.audit_log).parent_path() != absolute(options.data))
    Folder::open(absolute(*settings.audit_log).parent_path());
  for (const auto& [name, file] :
       settings.database ? settings.database->settings() : std::map<std::string, std::string>()) {
    if ((name == "sslrootcert" && file != "system") || name == "sslcert" || name == "passfile")
      open_to_read(file);
  }
  if (config->maker && options.takes_calls) load_configured_maker(*config->maker);
  if (!config->oidc || !options.takes_calls) return;
  if (config->oidc->ca) read_certificates(*config->oidc->ca);
  if (config->oidc->keys_file) Issuer().refresh(*config->oidc);
}

void serve(const ServerOptions& options, const std::function<void(const Endpoints&)>& started,
           const std::function<bool()>& should_stop) {
  log_libraries_too();
  Server(options).run(started, should_stop);
  log(Level::info, "server_stopped");
}

}  // namespace hashgrove::server
