#include "server/key_making.hpp"

#include <algorithm>
#include <iterator>
#include <memory>

#include "host/backends.hpp"
#include "host/batch/ids.hpp"
#include "host/keygen/generate.hpp"
#include "host/util/text.hpp"
#include "server/observe/log.hpp"

namespace hashgrove::server {
namespace {

void log_dropped_device(const std::string& sentence) {
  log(Level::error, "device_dropped", {{"message", sentence}});
}

}  // namespace

std::vector<Engine> open_engines(const std::string& backend, unsigned threads) {
  // The fastest CPU path depends on the kind, but a GPU is opened once.
  std::shared_ptr<Backend> gpu;
  std::vector<Engine> engines;
  for (const TreeKind kind : tree_kinds()) {
    const BackendOptions options{
        .threads = threads, .fastest_for = kind, .device_dropped = log_dropped_device};
    const std::shared_ptr<Backend> first = gpu ? gpu : open_backend(backend, options);
    if (first->name() == "cuda") gpu = first;
    // A server that is kept off the GPU, perhaps because that failed, does not check with it either.
    const std::shared_ptr<Backend> other = open_other_cpu_backend(*first, options);
    std::ranges::move(Engine::at_every_level(kind, first, other), std::back_inserter(engines));
  }
  return engines;
}

Sealer make_sealer(const JobPlan& plan, const JobRequest& request) {
  std::vector<Recipient> decoded;
  decoded.reserve(request.recipients.size());
  for (const std::string& encoded : request.recipients)
    decoded.push_back(Recipient::decode(as_bytes(encoded)));
  const auto recipients = std::make_shared<const Recipients>(std::move(decoded));
  // Keys sealed to a public key that the disk has changed could never be opened.
  if (recipients->fingerprints() != plan.fingerprints || digest_of(plan, request) != plan.digest)
    throw std::runtime_error("the job's stored request is damaged");

  const auto ids = std::make_shared<const IdList>(
      request.ids.empty() ? IdList::numbered(plan.count) : IdList::in_order(TextList::of_lines(request.ids)));
  return [set = plan.set, recipients, ids](const BuiltKey& key, std::uint64_t index, const Engine& engine) {
    return seal_key(key, ids->at(static_cast<std::uint32_t>(index)), *set, engine, *recipients)
        .SerializeAsString();
  };
}

}  // namespace hashgrove::server
