#include <unistd.h>

#include <format>

#include "api/batch_report.hpp"
#include "api/guard.hpp"
#include "api/sealing_passphrase.hpp"
#include "api/wanted_keys.hpp"
#include "host/batch/cost.hpp"
#include "host/engine/estimate.hpp"
#include "host/engine/launch.hpp"
#include "host/keys/identity.hpp"

namespace hashgrove::api {
namespace {

/// One that is not saved stands in for an identity that the real run would make.
Recipients default_recipient_or_its_like(const Events& events) {
  std::error_code unknown;
  return exists(default_identity_path(), unknown) ? recipient_of_default_identity(events)
                                                  : Recipients(Identity::generate().recipient());
}

std::optional<FreeSpace> free_space_for(const Path& out) {
  std::error_code unknown;
  Path nearest = absolute(out);
  while (!exists(nearest, unknown) && nearest.has_relative_path()) nearest = nearest.parent_path();
  const Folder folder = Folder::open(nearest);
  if (access(nearest.c_str(), W_OK | X_OK) != 0) throw_file_error(errno, "write in", nearest);
  return folder.free_space();
}

struct Effort {
  double work = 0;  // it can pass 2^64
  double seconds = 0;
};

Effort effort_for(const BatchRequest& request, std::span<const std::uint32_t> parts_of_one_set,
                  Engines& engines) {
  const Parts& parts = request.description.parts;
  const std::uint32_t first = parts.index_at(parts.places(parts_of_one_set.front()).first);
  const ParameterSet& set = request.description.set_of(first);
  const Engine& engine = engines.for_kind(set.kind);
  double keys = 0;
  for (const std::uint32_t part : parts_of_one_set) keys += parts.places(part).size();

  const LaunchRunner runner(set, engine, 0, static_cast<std::uint64_t>(keys));
  double leaf_seconds = estimate_leaf_seconds(engine.backend(), set.kind, runner.tiling().keys_abreast);
  if (engine.second() != nullptr)
    leaf_seconds += estimate_leaf_seconds(*engine.second(), set.kind, runner.tiling().keys_abreast);
  const double hashing = leaf_seconds * static_cast<double>(std::uint64_t{1} << set.tree_height());
  const double sealing = estimate_sealing_seconds(request, first, engine) / engine.backend().host_threads();
  return {keys * static_cast<double>(set.key_work()) * (engine.second() != nullptr ? 2 : 1),
          keys * (engine.backend().leaves_cpu_idle() ? std::max(hashing, sealing) : hashing + sealing)};
}

}  // namespace

BatchPlan plan_files(
    const Path& out, const BatchOptions& options, const Events& events, bool on_cluster,
    const std::function<void(BatchRequest&)>& adapt,
    const std::function<void(const BatchRequest&, std::span<const std::uint32_t>, BatchPlan&)>& estimate) {
  std::optional<WantedKeys> wanted = read_wanted_keys(out, options, events, on_cluster);
  if (!wanted) return {};
  std::optional<Folder> opened;
  if (std::error_code unknown; exists(out, unknown)) opened.emplace(Folder::open(out));
  const Folder* folder = opened ? &*opened : nullptr;
  wanted->copies = with_passphrase(
      wanted->copies, SealingPassphrase(options, out, events).placeholder_for(passphrase_id_of_batch(out)));
  if (!wanted->names_recipients()) wanted->copies.push_back(default_recipient_or_its_like(events));
  BatchRequest request = request_for(std::move(*wanted), options, folder);
  adapt(request);
  const BatchDescription& description = request.description;
  const std::vector<std::uint32_t> to_make =
      unmade_parts(folder, description, options.shard.value_or(Shard{}));
  const std::optional<FreeSpace> space = free_space_for(out);
  const BatchCost cost = cost_of(request, to_make, space ? space->block_bytes : usual_block_bytes);
  BatchPlan plan{.batch = outline_of(description),
                 .keys_to_make = cost.keys,
                 .parts_to_make = static_cast<std::uint32_t>(to_make.size()),
                 .files = cost.files,
                 .disk_bytes = cost.disk_bytes};
  if (space) {
    plan.free_bytes = space->blocks * space->block_bytes;
    plan.fits = cost.disk_bytes <= plan.free_bytes && cost.files <= space->files.value_or(cost.files);
  }

  for (const ParameterSet& set : description.sets) note_if_draft(set, events);
  for (std::span<const std::uint32_t> rest = to_make; !rest.empty();) {
    const unsigned set = description.parts.set_number(rest.front());
    const auto end = std::ranges::partition_point(
        rest, [&](std::uint32_t part) { return description.parts.set_number(part) == set; });
    const std::span<const std::uint32_t> of_set(rest.begin(), end);
    estimate(request, of_set, plan);
    plan.keys_of_sets.emplace_back(description.sets[set].name, cost_of(request, of_set).keys);
    rest = rest.subspan(of_set.size());
  }
  return plan;
}

BatchPlan plan_keys(const Path& out, const BatchOptions& options, const Events& events,
                    BackendOptions hardware, unsigned workers, bool on_cluster) {
  std::optional<Engines> engines;
  const auto open_engines = [&](const BatchRequest& request) {
    hardware.work = request.description.work();
    engines.emplace(options.hardware.backend, hardware, level_named(options.check), events);
  };
  const auto estimate = [&](const BatchRequest& request, std::span<const std::uint32_t> parts,
                            BatchPlan& plan) {
    if (!engines) return;
    const Effort effort = effort_for(request, parts, *engines);
    plan.work += effort.work;
    plan.seconds += effort.seconds / static_cast<double>(std::clamp<std::size_t>(workers, 1, parts.size()));
  };
  return plan_files(out, options, events, on_cluster, open_engines, estimate);
}

BatchPlan plan_batch(const Path& folder, const BatchOptions& options, const Events& events) {
  return guarded([&] {
    return plan_keys(folder, options, events_for(options, events), {.threads = options.hardware.threads}, 1,
                     false);
  });
}

}  // namespace hashgrove::api
