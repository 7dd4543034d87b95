#include "server/rpc/requests.hpp"

#include <format>

#include "host/keys/generate.hpp"
#include "server/key_making.hpp"
#include "server/rpc/limits.hpp"
#include "server/rpc/messages.hpp"

namespace hashgrove::server {
namespace {

/// `amount` reads as in "it has 17 recipients".
void require_at_most(std::uint64_t amount, std::uint64_t limit, const std::string& unit,
                     const std::string& field, const std::string& remedy = "") {
  if (amount <= limit) return;
  throw Refusal(Code::limit_exceeded,
                std::format("{} is over the limit of {}{}", counted(amount, unit), limit, remedy), field,
                limit);
}

/// Reports the library's objection as one to `field`.
template <class Reader>
auto reading(const std::string& field, const Reader& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw Refusal(Code::invalid_field, error.what(), field);
  } catch (const MachineError& error) {
    throw Refusal(Code::invalid_field, std::string("it cannot be used: ") + error.what(), field);
  }
}

void require_known_fields(const google::protobuf::Message& message, const std::string& name) {
  const auto& unknown = message.GetReflection()->GetUnknownFields(message);
  if (unknown.empty()) return;
  throw Refusal(Code::invalid_field,
                std::format("its field number {} is unknown to this server, or is of another type",
                            unknown.field(0).number()),
                name);
}

std::vector<Recipient> read_recipients(const google::protobuf::RepeatedPtrField<std::string>& given,
                                       const std::string& field, std::size_t limit) {
  require_at_most(given.size(), limit, "recipient", field);
  std::vector<Recipient> recipients;
  for (const std::string& saved : given) {
    const std::string element = std::format("{}[{}]", field, recipients.size());
    require_at_most(saved.size(), limits::key_file_bytes, "byte", element);
    recipients.push_back(reading(element, [&] { return Recipient::parse(as_bytes(saved)); }));
  }
  return recipients;
}

std::vector<Recipient> sorted_and_distinct(std::vector<Recipient> recipients) {
  std::ranges::stable_sort(recipients, {}, &Recipient::fingerprint);
  recipients.erase(std::ranges::unique(recipients, {}, &Recipient::fingerprint).begin(), recipients.end());
  return recipients;
}

/// Returns the recipients that some key has as its own, and notes each key's beside its id. `first_place` is
/// where they will start in the stored list.
std::vector<Recipient> assign_own_recipients(const std::vector<Recipient>& given, std::size_t first_place,
                                             ValidRequest& valid) {
  if (given.empty()) return {};
  std::vector<Recipient> used;
  for (const std::uint32_t number : std::set(valid.own_numbers.begin(), valid.own_numbers.end())) {
    if (number > 0) used.push_back(given.at(number - 1));
  }
  used = sorted_and_distinct(std::move(used));
  const TextList ids = TextList::of_lines(std::exchange(valid.request.ids, {}));
  for (std::uint32_t index = 0; index < ids.size(); ++index) {
    valid.request.ids += ids.at(index);
    if (const std::uint32_t number = valid.own_numbers[index]; number > 0) {
      const auto found =
          std::ranges::lower_bound(used, given[number - 1].fingerprint(), {}, &Recipient::fingerprint);
      valid.request.ids +=
          "\t" + std::to_string(first_place + static_cast<std::size_t>(found - used.begin()));
    }
    valid.request.ids += "\n";
  }
  return used;
}

/// Sets the plan's cache, and the size and the sealing work of its largest key.
void weigh_keys(const v1::KeySpec& spec, const std::vector<Recipient>& common,
                const std::vector<Recipient>& of_shares, const std::vector<Recipient>& own,
                ValidRequest& valid) {
  JobPlan& plan = valid.plan;
  const Recipient* largest = nullptr;
  std::size_t its_bytes = 0;
  std::uint64_t most_own_work = 0;
  for (const Recipient& recipient : own) {
    if (std::ranges::binary_search(plan.fingerprints, recipient.fingerprint())) continue;
    const std::size_t bytes =
        reading("own_recipients", [&] { return Recipients(recipient).envelope_overhead(); });
    if (bytes > its_bytes) largest = &recipient;
    its_bytes = std::max(its_bytes, bytes);
    most_own_work = std::max(most_own_work, recipient.sealing_work());
  }
  const std::vector<Recipients> copies =
      reading("spec.recipients", [&] { return copies_for(common, of_shares, largest); });
  for (const Recipients& copy : copies) {
    require_at_most(copy.envelope_overhead(), limits::envelope_bytes, "byte", "spec.recipients",
                    " in each key's envelope; give bare public keys");
    // A key with a recipient of its own is sealed twice, since each new list of recipients is tried first.
    for (const Recipient& recipient : copy.all())
      plan.sealing_work += recipient.sealing_work() * (own.empty() ? 1 : 2);
    if (largest != nullptr) plan.sealing_work += 2 * (most_own_work - largest->sealing_work());
  }
  const unsigned level = reading(spec.has_cache_nodes() ? "spec.cache_nodes" : "spec.share_recipients", [&] {
    return choose_cache_level(
        *plan.set, spec.has_cache_nodes() ? std::optional(spec.cache_nodes()) : std::nullopt, Owners(copies));
  });
  if (level != plan.set->default_cache_level()) plan.cache_level = level;
  // The largest may be a share's recipient too, and is then missing from that share's size.
  plan.key_bytes = record_bytes_bound(*plan.set, level, valid.longest_id_bytes, Owners(copies)) +
                   (of_shares.empty() ? 0 : its_bytes);
}

ValidRequest with_ids(const IdList& ids) {
  ValidRequest valid{.plan = {.count = ids.size(), .named_ids = ids.is_named()},
                     .longest_id_bytes = ids.at(ids.size() - 1).size()};
  if (!ids.is_named()) return valid;
  for (std::uint32_t index = 0; index < ids.size(); ++index)
    valid.request.ids.append(ids.at(index)).append("\n");
  valid.ids_sha256 = to_hex(sha256(as_bytes(valid.request.ids)));
  return valid;
}

IdList read_ids(const v1::CreateJobRequest& request) {
  if ((request.count() == 0) == request.ids().empty())
    throw Refusal(Code::invalid_field, "give either a count of 1 or more, or ids", "count");
  require_at_most(request.count(), limits::keys_in_batch, "key", "count");
  if (request.ids().empty()) return IdList::numbered(request.count());
  for (int i = 0; i < request.ids_size(); ++i) {
    const std::string& id = request.ids(i);
    const auto field = [&] { return std::format("ids[{}]", i); };
    if (id.size() > limits::id_bytes) require_at_most(id.size(), limits::id_bytes, "byte", field());
    if (const std::string wrong = what_is_wrong_with_new_id(id); !wrong.empty())
      throw Refusal(Code::invalid_field, "cannot use " + in_quotes(id) + " as an id: " + wrong, field());
  }
  return reading("ids", [&] { return IdList::named({request.ids().begin(), request.ids().end()}); });
}

std::vector<std::uint32_t> own_numbers_by_index(const v1::CreateJobRequest& request, const IdList& ids) {
  const std::string field = "own_recipient_numbers";
  if (request.own_recipients().empty() && request.own_recipient_numbers().empty()) return {};
  if (request.ids().empty() || request.own_recipient_numbers_size() != request.ids_size())
    throw Refusal(Code::invalid_field, "with own_recipients, it must have a number for each of the ids",
                  field);
  std::vector<std::uint32_t> numbers(ids.size());
  for (int i = 0; i < request.ids_size(); ++i) {
    const std::uint32_t number = request.own_recipient_numbers(i);
    if (std::cmp_greater(number, request.own_recipients_size()))
      throw Refusal(Code::invalid_field, "it is past the end of own_recipients",
                    std::format("{}[{}]", field, i));
    if (const std::optional<std::uint32_t> index = ids.find(request.ids(i))) numbers[*index] = number;
  }
  return numbers;
}

}  // namespace

void validate_spec(const v1::KeySpec& spec,
                   const google::protobuf::RepeatedPtrField<std::string>& own_recipients,
                   ValidRequest& valid) {
  JobPlan& plan = valid.plan;
  require_known_fields(spec, "spec");
  if (spec.params().empty()) throw Refusal(Code::invalid_field, "it is required", "spec.params");
  plan.set = std::make_shared<ParameterSet>(
      reading("spec.params", [&] { return find_parameter_set(spec.params()); }));
  if (!v1::CheckLevel_IsValid(spec.check()))
    throw Refusal(Code::invalid_field, std::format("{} is not a check level", static_cast<int>(spec.check())),
                  "spec.check");
  plan.check = from_message(spec.check());
  plan.any_check_will_do = spec.check() == v1::CHECK_LEVEL_UNSPECIFIED;

  const std::vector<Recipient> common =
      sorted_and_distinct(read_recipients(spec.recipients(), "spec.recipients", limits::recipients));
  const std::vector<Recipient> of_shares =
      read_recipients(spec.share_recipients(), "spec.share_recipients", limits::shares);
  if (!of_shares.empty())
    reading("spec.share_recipients", [&] { require_shareable(*plan.set, of_shares.size()); });
  if (common.empty() && of_shares.empty() &&
      (valid.own_numbers.empty() || std::ranges::count(valid.own_numbers, 0U) > 0))
    throw Refusal(Code::invalid_field, "at least one is required", "spec.recipients");
  const std::vector<Recipient> own =
      assign_own_recipients(read_recipients(own_recipients, "own_recipients", limits::own_recipients_in_job),
                            common.size() + of_shares.size(), valid);

  plan.request_bytes = valid.request.ids.size();
  const auto store = [&](const std::vector<Recipient>& recipients, std::vector<std::string>& fingerprints) {
    for (const Recipient& recipient : recipients) {
      fingerprints.push_back(recipient.fingerprint());
      plan.request_bytes += valid.request.recipients.emplace_back(as_text(recipient.encoded())).size();
    }
  };
  store(common, plan.fingerprints);
  store(of_shares, plan.shares);
  store(own, valid.own_fingerprints);
  plan.own_recipients_digest = digest_of_own_recipients(valid.own_fingerprints);
  weigh_keys(spec, common, of_shares, own, valid);
  require_at_most(plan.count, limits::job_work / plan.key_work(), "key", plan.named_ids ? "ids" : "count",
                  " for this set and check level, which is 1e18 of work");
  plan.digest = digest_of(plan, valid.request);
}

ValidRequest validate(const v1::GenerateKeysRequest& request) {
  const std::string remedy = " for one GenerateKeys call; use CreateJob";
  require_known_fields(request, "request");
  require_at_most(request.count(), limits::generate_keys, "key", "count", remedy);
  ValidRequest valid = with_ids(IdList::numbered(std::max(request.count(), 1U)));
  validate_spec(request.spec(), {}, valid);
  const std::string field = valid.plan.count == 1 ? "spec.params" : "count";
  require_at_most(valid.plan.work(), limits::generate_work, "compression", field, remedy);
  require_at_most(valid.plan.count * valid.plan.key_bytes, limits::generate_bytes, "byte", field, remedy);
  return valid;
}

ValidRequest validate_all_but_spec(v1::CreateJobRequest& request) {
  require_known_fields(request, "request");
  require_at_most(request.request_id().size(), limits::request_id_bytes, "byte", "request_id");
  if (!is_printable(request.request_id()))
    throw Refusal(Code::invalid_field, "it has a control character", "request_id");
  const IdList ids = read_ids(request);
  ValidRequest valid = with_ids(ids);
  valid.own_numbers = own_numbers_by_index(request, ids);
  // Clearing would keep the memory.
  google::protobuf::RepeatedPtrField<std::string>().Swap(request.mutable_ids());
  return valid;
}

void validate_job_id(const std::string& job_id) {
  if (job_id.empty()) throw Refusal(Code::invalid_field, "it is required", "job_id");
  require_at_most(job_id.size(), limits::request_id_bytes, "byte", "job_id");
}

std::size_t validate_page_size(std::int32_t page_size, std::size_t by_default) {
  if (page_size < 0) throw Refusal(Code::invalid_field, "it cannot be negative", "page_size");
  return page_size == 0 ? by_default : std::min(static_cast<std::size_t>(page_size), limits::page_items);
}

void require_allowed(const Tenant& tenant, const ValidRequest& valid) {
  const JobPlan& plan = valid.plan;
  if (!tenant.may_use(*plan.set)) {
    throw Refusal(
        Code::params_not_allowed,
        plan.set->name + " is not among your allowed_params; ListParameterSets shows those that are",
        "spec.params");
  }
  const auto require_listed = [&](const std::vector<std::string>& fingerprints, const char* field) {
    for (const std::string& fingerprint : fingerprints) {
      if (tenant.allowed_recipients && !tenant.allowed_recipients->contains(fingerprint))
        throw Refusal(Code::recipient_not_allowed,
                      "the key " + fingerprint + " is not among your allowed_recipients", field);
    }
  };
  require_listed(plan.fingerprints, "spec.recipients");
  require_listed(plan.shares, "spec.share_recipients");
  require_listed(valid.own_fingerprints, "own_recipients");
}

JsonFields audit_fields(const ValidRequest& valid) {
  const JobPlan& plan = valid.plan;
  JsonFields fields = {{"params", plan.set->name},
                       {"count", std::to_string(plan.count)},
                       {"check", name_of(plan.check)},
                       {"recipients", plan.fingerprints}};
  if (plan.named_ids) fields.emplace_back("ids_sha256", valid.ids_sha256);
  if (!plan.shares.empty()) fields.emplace_back("shares", std::to_string(plan.shares.size()));
  if (!valid.own_fingerprints.empty())
    fields.emplace_back("own_recipients", std::to_string(valid.own_fingerprints.size()));
  return fields;
}

}  // namespace hashgrove::server
