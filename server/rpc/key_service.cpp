#include "server/rpc/key_service.hpp"

#include <grpcpp/impl/rpc_service_method.h>
#include <grpcpp/support/method_handler.h>

#include <format>
#include <limits>

#include "host/base/text.hpp"
#include "host/base/version.hpp"
#include "host/keys/record.hpp"
#include "host/statement/statement.hpp"
#include "server/rpc/limits.hpp"
#include "server/rpc/messages.hpp"
#include "server/rpc/requests.hpp"
#include "server/rpc/status.hpp"
#include "server/statements.hpp"

namespace hashgrove::server {
namespace {

/// HSS sets of several levels are too many to list, but a tenant must be able to find those that it may use.
std::vector<ParameterSet> sets_shown_to(const Tenant& tenant) {
  std::vector<ParameterSet> sets = parameter_sets();
  for (const std::string& name : tenant.allowed_params.value_or(std::set<std::string>{})) {
    if (std::ranges::count(sets, name, &ParameterSet::name) == 0) sets.push_back(find_parameter_set(name));
  }
  return sets;
}

ValidRequest validated(Call& call, const v1::GenerateKeysRequest& request) {
  const Turn turn = call.turn_at(&TenantLoad::validating);
  return validate(request);
}

ValidRequest validated(Call& call, v1::CreateJobRequest& request) {
  ValidRequest valid = validate_all_but_spec(request);
  call.end_parsing();
  const Turn turn = call.turn_at(&TenantLoad::validating);
  validate_spec(request.spec(), request.own_recipients(), valid);
  return valid;
}

/// For the calls that show jobs, and no keys.
Scope scope_of(Call& call) {
  if (!call.roles().contains(Role::oversee)) return call.tenant().name;
  call.require_one_of({Role::oversee});
  return std::nullopt;
}

void audit_about_job(Call& call, const std::string& job_id, JsonFields more = {}) {
  validate_job_id(job_id);
  more.emplace(more.begin(), "job_id", job_id);
  call.audit(more);
}

/// False, with nothing added, if the record is damaged.
bool add_key(const std::string& stored, google::protobuf::RepeatedPtrField<v1::KeyRecord>& keys) {
  v1::KeyRecord key;
  if (!key.ParseFromString(stored) || key.checksum() != checksum_of(key)) return false;
  keys.Add(std::move(key));
  return true;
}

v1::Statement statement_heading(const Job& job, const v1::GetStatementRequest& request) {
  if (!job.ended()) throw Refusal(Code::job_unfinished, "a job gets its statement once it has ended");
  if (job.made == 0) throw Refusal(Code::no_statement, "the job ended before it had a key");
  if (request.batch_id().size() > limits::request_id_bytes || !is_printable(request.batch_id()))
    throw Refusal(Code::invalid_field, "it is too long, or has a control character", "batch_id");
  if (request.batch_count() != 0 && request.batch_count() < job.plan.count)
    throw Refusal(Code::invalid_field, "it is less than the job's own count", "batch_count");
  v1::Statement heading;
  heading.set_batch_id(request.batch_id().empty() ? job.id : request.batch_id());
  heading.set_batch_count(std::max(request.batch_count(), job.plan.count));
  heading.set_job_id(job.id);
  heading.set_tenant(job.tenant);
  return heading;
}

[[noreturn]] void refuse_damaged(const Job& job, std::uint64_t index) {
  log(Level::error, "stored_key_damaged", {{"job_id", job.id}, {"index", std::to_string(index)}});
  throw Refusal(Code::stored_key_damaged,
                std::format("the key at index {} is damaged on the server; fetch from {} for those after it",
                            index, index + 1));
}

}  // namespace

KeyService::KeyService(Reception& reception, Jobs& jobs, std::string backend, Path data)
    : reception_(reception), jobs_(jobs), backend_(std::move(backend)), data_(std::move(data)) {
  constexpr std::size_t small = limits::small_request_bytes;
  const Roles any = {Role::create, Role::fetch, Role::remove, Role::oversee};
  add("GenerateKeys", &KeyService::generate_keys, limits::generate_request_bytes, {Role::create});
  add("CreateJob", &KeyService::create_job, limits::create_request_bytes, {Role::create});
  add("GetJob", &KeyService::get_job, small, any);
  add("GetOrder", &KeyService::get_order, small, {Role::fetch});
  add("ListJobs", &KeyService::list_jobs, small, any);
  add("WatchJob", &KeyService::watch_job, small, any);
  add("CancelJob", &KeyService::cancel_job, small, {Role::create, Role::remove});
  add("FetchKeys", &KeyService::fetch_keys, small, {Role::fetch});
  add("GetStatement", &KeyService::get_statement, small, {Role::fetch});
  add("DeleteJob", &KeyService::delete_job, small, {Role::remove});
  add("ListParameterSets", &KeyService::list_parameter_sets, small, any);
  add("GetServerInfo", &KeyService::get_server_info, small, any);
}

template <class Request, class Response>
void KeyService::add(const std::string& method, Response (KeyService::*work)(Call&, Request&),
                     std::size_t most_request_bytes, const Roles& roles) {
  const auto handle = [=, this](grpc::ServerContext* context, RawStream* stream) {
    return Call::serve(reception_, method, *context, *stream, [&](Call& call) {
      call.require_one_of(roles);
      // The request may be large, and is gone before the answer waits for the client.
      const auto answer = [&] {
        std::remove_const_t<Request> request;
        call.receive(request, most_request_bytes);
        return (this->*work)(call, request);
      };
      if constexpr (std::is_void_v<Response>) {
        answer();
      } else {
        call.send(answer());
      }
    });
  };
  const std::string& path = paths_.emplace_back(std::format("/{}/{}", key_service_name, method));
  AddMethod(new grpc::internal::RpcServiceMethod(
      path.c_str(), grpc::internal::RpcMethod::BIDI_STREAMING,
      new grpc::internal::TemplatedBidiStreamingHandler<RawStream, false>(handle)));
}

template <class Response>
Response KeyService::with_job(const Job& job) const {
  Response response;
  *response.mutable_job() = to_message(job, jobs_.obstacle());
  return response;
}

v1::GenerateKeysResponse KeyService::generate_keys(Call& call, const v1::GenerateKeysRequest& request) {
  call.require_one_of({Role::fetch});
  const ValidRequest valid = validated(call, request);
  call.audit(audit_fields(valid));
  require_allowed(call.tenant(), valid);
  call.allow_for_answer(valid.plan.bytes_for(valid.plan.count));
  v1::GenerateKeysResponse response;
  for (const std::string& record : jobs_.generate(call.tenant().name, valid.plan, valid.request,
                                                  call.tenant().quota, [&] { call.require_wanted(); })) {
    if (!add_key(record, *response.mutable_keys())) throw std::runtime_error("a new key changed in memory");
  }
  call.audit_keys({}, 0, response.keys());
  return response;
}

v1::CreateJobResponse KeyService::create_job(Call& call, v1::CreateJobRequest& request) {
  const ValidRequest valid = validated(call, request);
  JsonFields fields = audit_fields(valid);
  fields.insert(fields.end(),
                {{"request_id", request.request_id()}, {"validate_only", request.validate_only()}});
  call.audit(fields);

  // A job that was accepted stays within reach, whatever the tenant may ask for now.
  const Tenant& tenant = call.tenant();
  std::optional<Job> job = jobs_.repeated(tenant.name, request.request_id(), valid.plan, valid.request);
  if (!job) {
    require_allowed(tenant, valid);
    const Turn turn = call.turn_at(&TenantLoad::changing);
    job = jobs_.create({.tenant = tenant.name, .request_id = request.request_id(), .plan = valid.plan},
                       valid.request, tenant.quota, request.validate_only());
  }
  if (!job->id.empty()) call.report("job_id", job->id);
  return with_job<v1::CreateJobResponse>(*job);
}

v1::GetJobResponse KeyService::get_job(Call& call, const v1::GetJobRequest& request) {
  audit_about_job(call, request.job_id());
  return with_job<v1::GetJobResponse>(jobs_.get(scope_of(call), request.job_id()));
}

v1::GetOrderResponse KeyService::get_order(Call& call, const v1::GetOrderRequest& request) {
  audit_about_job(call, request.job_id());
  const Job job = jobs_.get(call.tenant().name, request.job_id());
  call.allow_for_answer(job.plan.request_bytes);
  const Turn turn = call.turn_at(&TenantLoad::validating);
  v1::GetOrderResponse response;
  *response.mutable_order() = order_of(job, jobs_.request_of(job));
  return response;
}

v1::ListJobsResponse KeyService::list_jobs(Call& call, const v1::ListJobsRequest& request) {
  constexpr std::size_t default_page_size = 100;
  constexpr std::size_t largest_job_bytes = 2048;
  const std::size_t most = validate_page_size(request.page_size(), default_page_size);
  call.audit({});
  std::vector<Job> jobs = jobs_.list(scope_of(call), request.page_token(), most + 1);
  call.allow_for_answer(jobs.size() * largest_job_bytes);
  v1::ListJobsResponse response;
  if (jobs.size() > most) {
    jobs.pop_back();
    response.set_next_page_token(jobs.back().id);
  }
  for (const Job& job : jobs) *response.add_jobs() = to_message(job, jobs_.obstacle());
  return response;
}

void KeyService::watch_job(Call& call, const v1::WatchJobRequest& request) {
  audit_about_job(call, request.job_id());
  Job job = jobs_.get(scope_of(call), request.job_id());
  while (true) {
    const std::optional<Refusal> obstacle = jobs_.obstacle();
    v1::WatchJobResponse response;
    *response.mutable_job() = to_message(job, obstacle);
    call.send(response);
    if (job.ended()) return;
    job = jobs_.next_state(job, [&] { call.require_open(); }, obstacle);
  }
}

v1::CancelJobResponse KeyService::cancel_job(Call& call, const v1::CancelJobRequest& request) {
  audit_about_job(call, request.job_id());
  const Turn turn = call.turn_at(&TenantLoad::changing);
  return with_job<v1::CancelJobResponse>(jobs_.cancel(call.tenant().name, request.job_id()));
}

void KeyService::fetch_keys(Call& call, const v1::FetchKeysRequest& request) {
  audit_about_job(call, request.job_id(), {{"start_index", std::to_string(request.start_index())}});
  Job job = jobs_.get(call.tenant().name, request.job_id());
  if (request.start_index() > job.plan.count) {
    throw Refusal(Code::index_out_of_range,
                  std::format("{} is past the job's count of {}", request.start_index(), job.plan.count),
                  "start_index", job.plan.count);
  }
  const std::uint64_t end = request.available_only() ? job.made : job.plan.count;
  for (std::uint64_t next = request.start_index();;) {
    v1::FetchKeysResponse response;
    std::vector<std::string> page;
    if (next < job.made) page = jobs_.records(job, next, limits::fetch_message_bytes);
    bool sound = true;
    for (auto record = page.begin(); record != page.end() && next < end && sound; ++record) {
      sound = add_key(*record, *response.mutable_keys());
      if (sound) ++next;
    }
    page = {};
    call.audit_keys({{"job_id", job.id}}, next - static_cast<std::uint64_t>(response.keys_size()),
                    response.keys());
    response.set_next_index(next);
    call.report("next_index", std::to_string(next));
    const std::optional<Refusal> obstacle = jobs_.obstacle();
    *response.mutable_job() = to_message(job, obstacle);
    call.send(response);
    if (!sound) refuse_damaged(job, next);
    if (next >= end || (job.ended() && next >= job.made)) return;
    call.require_open();
    job = next < job.made ? jobs_.get(job.tenant, job.id)
                          : jobs_.next_state(job, [&] { call.require_open(); }, obstacle);
  }
}

v1::GetStatementResponse KeyService::get_statement(Call& call, const v1::GetStatementRequest& request) {
  audit_about_job(call, request.job_id());
  const Job job = jobs_.get(call.tenant().name, request.job_id());
  const v1::Statement heading = statement_heading(job, request);
  StatedKeys keys;
  constexpr std::uint64_t keys_of_a_large_job = 10'000;
  const std::unique_ptr<const Turn> turn(
      job.made < keys_of_a_large_job ? nullptr : new Turn(call.turn_at(&TenantLoad::stating)));
  while (keys.leaves.size() < job.made) {
    call.require_open();
    for (const std::string& stored : jobs_.records(job, keys.leaves.size(), limits::fetch_message_bytes)) {
      google::protobuf::RepeatedPtrField<v1::KeyRecord> one;
      if (!add_key(stored, one)) refuse_damaged(job, keys.leaves.size());
      keys.add(one[0]);
    }
  }
  v1::GetStatementResponse response;
  try {
    const std::unique_ptr<const Maker> maker = service_maker(call.config(), data_);
    response.set_statement(as_text(sign_statement(heading, keys, maker->signer())));
    call.report("maker", maker->fingerprint());
  } catch (const Error& error) {
    log(Level::error, "statement_failed", {{"job_id", job.id}, {"message", std::string(error.what())}});
    throw Refusal(Code::statement_failed, "the server cannot sign statements at present; its log says why");
  }
  return response;
}

v1::DeleteJobResponse KeyService::delete_job(Call& call, const v1::DeleteJobRequest& request) {
  const Turn turn = call.turn_at(&TenantLoad::erasing);
  if (jobs_.find(call.tenant().name, request.job_id())) call.waive_ration();
  audit_about_job(call, request.job_id());
  jobs_.remove(call.tenant().name, request.job_id());
  return {};
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): it is registered like the others
v1::ListParameterSetsResponse KeyService::list_parameter_sets(Call& call,
                                                              const v1::ListParameterSetsRequest& request) {
  const std::size_t most = validate_page_size(request.page_size(), limits::page_items);
  const std::vector<ParameterSet> sets = sets_shown_to(call.tenant());
  auto set = request.page_token().empty()
                 ? sets.begin()
                 : std::ranges::find(sets, request.page_token(), &ParameterSet::name);
  if (set == sets.end())
    throw Refusal(Code::invalid_field, "it is not one that ListParameterSets gave you", "page_token");
  call.audit({});

  v1::ListParameterSetsResponse response;
  for (std::size_t listed = 0; listed < most && set != sets.end(); ++listed, ++set) {
    v1::ParameterSet& message = *response.add_parameter_sets();
    message.set_name(set->name);
    message.set_signatures(set->signature_count_bits() < 64 ? std::uint64_t{1} << set->signature_count_bits()
                                                            : std::numeric_limits<std::uint64_t>::max());
    message.set_stateful(set->stateful());
    for (const std::string& document : set->listed_in.names()) message.add_listed_in(document);
    message.set_public_key_bytes(static_cast<std::uint32_t>(set->public_key_bytes()));
    message.set_signature_bytes(static_cast<std::uint32_t>(set->signature_bytes));
    message.set_work(set->key_work());
    message.set_allowed(call.tenant().may_use(*set));
  }
  if (set != sets.end()) response.set_next_page_token(set->name);
  return response;
}

v1::GetServerInfoResponse KeyService::get_server_info(Call& call,
                                                      const v1::GetServerInfoRequest& /*request*/) {
  call.audit({});
  v1::GetServerInfoResponse response;
  response.set_version(program_version());
  response.set_backend(backend_);
  if (const std::optional<Refusal> obstacle = jobs_.obstacle())
    response.set_blocked_reason(name_of(obstacle->reason));
  response.set_retention_seconds(static_cast<std::uint64_t>(call.config().retention.count()));
  for (const Role role : call.roles()) response.add_roles(name_of(role));
  *response.mutable_limits() = request_limits();
  *response.mutable_tenant() = to_message(call.tenant(), jobs_.usage(call.tenant().name));
  return response;
}

}  // namespace hashgrove::server
