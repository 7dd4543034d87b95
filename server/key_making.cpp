#include "server/key_making.hpp"

#include <iterator>

#include "host/engine/engines.hpp"
#include "host/keys/generate.hpp"
#include "server/observe/log.hpp"

namespace hashgrove::server {
namespace {

std::vector<std::string> fingerprints_of(const std::vector<Recipient>& recipients) {
  std::vector<std::string> fingerprints;
  std::ranges::transform(recipients, std::back_inserter(fingerprints), &Recipient::fingerprint);
  return fingerprints;
}

class JobSealer {
 public:
  JobSealer(const JobPlan& plan, const JobRequest& request) : set_(plan.set), request_(plan, request) {}

  std::string seal(const BuiltKey& key, std::uint32_t index, const Engine& engine) {
    const auto copies = copies_of(request_.own.empty() ? 0 : request_.own_numbers.at(index));
    return seal_key(key, request_.ids.at(index), *set_, engine, Owners(*copies)).SerializeAsString();
  }

 private:
  using Copies = std::shared_ptr<const std::vector<Recipients>>;

  Copies copies_of(std::uint32_t own_number) {
    constexpr std::size_t most_kept = 64;
    std::unique_lock lock(mutex_);
    if (kept_.contains(own_number)) return kept_.at(own_number);
    lock.unlock();
    const auto copies = std::make_shared<const std::vector<Recipients>>(copies_for(
        request_.common, request_.of_shares, own_number == 0 ? nullptr : &request_.own.at(own_number - 1)));
    lock.lock();
    if (kept_.size() == most_kept) kept_.clear();
    return kept_[own_number] = copies;
  }

  std::shared_ptr<const ParameterSet> set_;
  const DecodedRequest request_;
  std::mutex mutex_;
  std::map<std::uint32_t, Copies> kept_;
};

}  // namespace

std::vector<Engine> open_engines(const std::string& backend, unsigned threads) {
  const auto log_dropped = [](const Note& note) {
    log(Level::error, "device_dropped", {{"message", note.text}});
  };
  Engines source(backend, {.threads = threads}, std::nullopt, {.on_note = log_dropped});
  std::vector<Engine> engines;
  for (const TreeKind kind : tree_kinds())
    std::ranges::move(source.at_every_level(kind), std::back_inserter(engines));
  return engines;
}

std::vector<Recipients> copies_for(const std::vector<Recipient>& common,
                                   const std::vector<Recipient>& of_shares, const Recipient* own) {
  const auto with = [](std::vector<Recipient> recipients, const Recipient* one) {
    if (one != nullptr && std::ranges::count(recipients, one->fingerprint(), &Recipient::fingerprint) == 0)
      recipients.push_back(*one);
    return recipients;
  };
  std::vector<Recipients> copies;
  copies.reserve(of_shares.size());
  for (const Recipient& of_share : of_shares) copies.emplace_back(with(with(common, own), &of_share));
  if (copies.empty()) copies.emplace_back(with(common, own));
  return copies;
}

std::string digest_of_own_recipients(const std::vector<std::string>& fingerprints) {
  return fingerprints.empty() ? "" : to_hex(sha256(as_bytes(joined(fingerprints, " "))));
}

DecodedRequest::DecodedRequest(const JobPlan& plan, const JobRequest& request)
    : ids(IdList::numbered(plan.count)) {
  for (const std::string& encoded : request.recipients) {
    auto& unless_common = of_shares.size() < plan.shares.size() ? of_shares : own;
    auto& list = common.size() < plan.fingerprints.size() ? common : unless_common;
    list.push_back(Recipient::decode(as_bytes(encoded)));
  }
  // Keys sealed to a public key that the disk has changed could never be opened.
  if (fingerprints_of(common) != plan.fingerprints || fingerprints_of(of_shares) != plan.shares ||
      digest_of_own_recipients(fingerprints_of(own)) != plan.own_recipients_digest ||
      digest_of(plan, request) != plan.digest)
    throw std::runtime_error("the job's stored request is damaged");
  if (!plan.named_ids) return;

  const TextList rows = TextList::of_lines(request.ids);
  TextList names;
  const std::size_t before_own = common.size() + of_shares.size();
  for (std::uint32_t index = 0; index < rows.size(); ++index) {
    const std::vector<std::string> fields = split(rows.at(index), '\t');
    names.add(fields.at(0));
    if (!own.empty())
      own_numbers.push_back(
          fields.size() == 1 ? 0 : static_cast<std::uint32_t>(std::stoul(fields[1]) + 1 - before_own));
  }
  ids = IdList::in_order(std::move(names));
}

Sealer make_sealer(const JobPlan& plan, const JobRequest& request) {
  return [sealer = std::make_shared<JobSealer>(plan, request)](const BuiltKey& key, std::uint64_t index,
                                                               const Engine& engine) {
    return sealer->seal(key, static_cast<std::uint32_t>(index), engine);
  };
}

}  // namespace hashgrove::server
