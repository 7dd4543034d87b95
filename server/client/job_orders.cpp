#include "server/client/job_orders.hpp"

#include <set>

#include "server/key_making.hpp"
#include "server/rpc/limits.hpp"
#include "server/rpc/messages.hpp"

namespace hashgrove::server {
namespace {

/// The fingerprints that all of the copies have.
std::vector<std::string> common_to(const std::vector<std::vector<std::string>>& copies) {
  std::vector<std::string> common = copies.front();
  for (const std::vector<std::string>& copy : copies)
    std::erase_if(common, [&](const std::string& fingerprint) {
      return !std::ranges::binary_search(copy, fingerprint);
    });
  return common;
}

std::vector<std::vector<std::string>> copies_without_own(const v1::Batch& batch) {
  if (batch.shares().empty()) return {{batch.recipients().begin(), batch.recipients().end()}};
  std::vector<std::vector<std::string>> copies;
  for (const std::string& share : batch.shares()) copies.push_back(split(share, ','));
  return copies;
}

std::vector<Recipient> decoded(const google::protobuf::RepeatedPtrField<std::string>& given) {
  std::vector<Recipient> recipients;
  for (const std::string& encoded : given) recipients.push_back(Recipient::decode(as_bytes(encoded)));
  return recipients;
}

}  // namespace

BatchRequest as_submitted(BatchRequest request) {
  constexpr std::size_t request_id_random_bytes = 16;
  v1::Batch& batch = request.description.batch;
  batch.set_command("submit");
  batch.set_request_id(to_hex(public_random(request_id_random_bytes)));
  batch.set_mixed_jobs(request.description.own_recipients.size() > 1);
  return request;
}

// A resumed batch finds its jobs by their numbers, so this must never change.
std::vector<std::vector<std::uint32_t>> divide_into_jobs(const BatchDescription& description) {
  constexpr std::size_t id_bytes_in_a_request = std::size_t{3} << 20;
  constexpr std::size_t tag_and_length = 3;
  // ML-KEM-1024 in a certificate, or RSA-4096 with a long chain of names.
  constexpr std::size_t bytes_of_a_recipient = 3000;
  const bool is_mixed = description.batch.mixed_jobs();
  std::map<std::pair<unsigned, std::string_view>, std::vector<std::uint32_t>> alike;
  for (std::uint32_t index = 0; index < description.ids.size(); ++index)
    alike[{description.set_number(index), is_mixed ? std::string_view() : description.own_recipient(index)}]
        .push_back(index);

  const Parts& parts = description.parts;
  std::vector<std::vector<std::uint32_t>> jobs;
  for (const auto& [kind, indices] : alike) {
    jobs.emplace_back();
    std::size_t bytes = 0;
    std::set<std::string_view> own;
    for (const std::uint32_t index : indices) {
      const bool starts_a_part = parts.places(parts.part_of_index(index)).first == parts.place_of(index);
      if (bytes > (is_mixed && parts.packed() ? id_bytes_in_a_request * 2 / 3 : id_bytes_in_a_request) &&
          starts_a_part) {
        jobs.emplace_back();
        bytes = 0;
        own.clear();
      }
      jobs.back().push_back(index);
      if (description.ids.is_named()) bytes += description.ids.at(index).size() + tag_and_length;
      if (is_mixed)
        bytes += 2 + (own.insert(description.own_recipient(index)).second ? bytes_of_a_recipient : 0);
    }
  }
  return jobs;
}

v1::CreateJobRequest order_for(const BatchRequest& request, std::size_t number,
                               const std::vector<std::uint32_t>& indices, CheckLevel check) {
  const BatchDescription& description = request.description;
  const auto key_of = [&](const std::string& fingerprint) {
    return as_text(request.keyring.at(fingerprint));
  };
  v1::CreateJobRequest order;
  order.set_request_id(description.batch.request_id() + (number == 0 ? "" : "-" + std::to_string(number)));
  v1::KeySpec& spec = *order.mutable_spec();
  const ParameterSet& set = description.set_of(indices.front());
  spec.set_params(set.name);
  // Named even by default, since an earlier server would otherwise only sample.
  spec.set_check(to_message(check));
  if (const unsigned level = request.cache_levels.at(description.set_number(indices.front()));
      level != set.default_cache_level())
    spec.set_cache_nodes(std::uint64_t{1} << (set.tree_height() - level));

  const bool is_mixed = description.batch.mixed_jobs();
  const auto copies =
      is_mixed ? copies_without_own(description.batch) : description.recipients_of_copies(indices.front());
  const std::vector<std::string> common = common_to(copies);
  for (const std::string& fingerprint : common) spec.add_recipients(key_of(fingerprint));
  for (const std::vector<std::string>& copy : copies) {
    // A share's recipient may be one that all have.
    const auto its_own = std::ranges::find_if(
        copy, [&](const std::string& one) { return !std::ranges::binary_search(common, one); });
    if (copies.size() > 1) spec.add_share_recipients(key_of(its_own != copy.end() ? *its_own : copy.front()));
  }

  if (!description.ids.is_named()) order.set_count(indices.size());
  std::map<std::string_view, std::uint32_t> numbers = {{"", 0}};
  for (const std::uint32_t index : indices) {
    if (description.ids.is_named()) order.add_ids(description.ids.at(index));
    if (!is_mixed) continue;
    const std::string& own = description.own_recipient(index);
    const auto [entry, is_new] = numbers.try_emplace(own, numbers.size());
    if (is_new) order.add_own_recipients(key_of(own));
    order.add_own_recipient_numbers(entry->second);
  }
  return order;
}

BatchRequest batch_of_job(const std::string& job_id, const v1::CreateJobRequest& order, Packing packing) {
  const v1::KeySpec& spec = order.spec();
  const ParameterSet set = find_parameter_set(spec.params());
  const std::vector<Recipient> own = decoded(order.own_recipients());
  Keyring keyring;
  for (const Recipient& recipient : own) keyring.emplace(recipient.fingerprint(), recipient.encoded());

  // Ids become the names of files, so they are checked here too.
  KeyList key_list =
      KeyList::uniform(set, order.ids().empty() ? IdList::numbered(order.count())
                                                : IdList::named({order.ids().begin(), order.ids().end()}));
  if (!own.empty()) {
    if (order.own_recipient_numbers_size() != order.ids_size())
      throw MachineError("the server's order for the job is unsound");
    KeyListBuilder rows;
    for (int i = 0; i < order.ids_size(); ++i) {
      const std::uint32_t number = order.own_recipient_numbers(i);
      rows.add(order.ids(i), set, number == 0 ? "" : own.at(number - 1).fingerprint());
    }
    key_list = rows.build();
  }
  const bool has_common = !spec.recipients().empty() || !spec.share_recipients().empty();
  const std::vector<Recipients> copies =
      has_common ? copies_for(decoded(spec.recipients()), decoded(spec.share_recipients()), nullptr)
                 : std::vector<Recipients>();
  BatchRequest request =
      make_request(std::move(key_list), std::move(keyring), Owners(copies), packing,
                   spec.has_cache_nodes() ? std::optional(spec.cache_nodes()) : std::nullopt);
  request.description.batch.set_command("jobs fetch");
  request.description.batch.set_request_id(job_id);
  return request;
}

}  // namespace hashgrove::server
