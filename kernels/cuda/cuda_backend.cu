#include "kernels/cuda/cuda_backend.hpp"

#include <thrust/gather.h>
#include <thrust/system_error.h>

#include <algorithm>
#include <chrono>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include "kernels/cuda/runtime.cuh"
#include "kernels/cuda/tree_kernels.cuh"
#include "kernels/scheme/schemes.hpp"

namespace hashgrove::kernels {
namespace {

// With fewer leaves than this for each multiprocessor, a thread per leaf leaves schedulers idle.
constexpr std::uint32_t filling_leaves_per_multiprocessor = 512;

// A run of chain ends gets this much memory for each of those leaves: enough for 67 chains of 32 bytes.
constexpr std::uint32_t chain_end_bytes_per_filling_leaf = 67 * 32;

// 64 ALU lanes at 2 GHz do this many compressions in about a tenth of a second.
constexpr std::uint64_t launch_work_per_multiprocessor = 12'000'000;

/// What one caller needs. Each has its own stream, so one's copies and small upper rows overlap
/// another's leaves.
class Workspace {
 public:
  explicit Workspace(std::uint32_t filling_leaves) : filling_leaves_(filling_leaves) {}

  void compute(const TreeRequest& request, CudaVariant variant, unsigned level, ByteView row,
               TreeNodes& result) {
    with_scheme<Gpu>(request.kind, [&](auto scheme) {
      this->compute_as<typename decltype(scheme)::type>(request, variant, level, row, result);
    });
  }

 private:
  template <class Scheme>
  void compute_as(const TreeRequest& request, CudaVariant variant, unsigned level, ByteView row,
                  TreeNodes& result) {
    const Forest forest = request.forest();
    const auto nodes =
        nodes_.hold<std::uint8_t>(std::size_t{forest.nodes_down_to(level)} * Scheme::node_bytes);
    const auto jobs = jobs_.hold<TreeJob>(request.jobs.size());
    const auto pinned_jobs = stage(pinned_jobs_, request.jobs);
    stream_.upload(pinned_jobs, jobs);
    // Checks repeat a request. The last answer must not stand in for a node that a kernel fails to write.
    stream_.zero(nodes);

    if (!row.empty()) {
      stream_.upload(stage(pinned_row_, row), nodes.subspan(nodes.size() - row.size(), row.size()));
    } else if (variant != CudaVariant::thread_per_chain) {
      queue_leaves<CudaVariant::thread_per_leaf, Gpu>(variant, request, jobs, nodes);
      queue_leaves<CudaVariant::imad, GpuImad>(variant, request, jobs, nodes);
      queue_leaves<CudaVariant::compact, GpuCompact>(variant, request, jobs, nodes);
      queue_leaves<CudaVariant::shared_schedules, GpuImad>(variant, request, jobs, nodes);
    } else if constexpr (Scheme::fold_rounds > 0) {
      queue_leaves_by_chain<Scheme>(request.kind, jobs, forest, nodes);
    }
    for (unsigned bottom = level; bottom < forest.height; bottom += merkle_levels_per_launch) {
      const unsigned top = std::min(bottom + merkle_levels_per_launch, forest.height);
      launch(stream_, blocks_for(forest.row_size(bottom + 1)), merkle_kernel<Scheme>, jobs, forest, bottom,
             top, nodes);
    }
    stream_.zero(jobs);

    const auto rows = pinned_rows_.hold<std::uint8_t>(result.row_bytes().size());
    stream_.download(nodes, rows);
    const auto paths = queue_paths(request, nodes);
    stream_.wait();
    wipe(pinned_jobs.data(), pinned_jobs.size_bytes());
    std::copy_n(rows.data(), rows.size(), result.row_bytes().data());
    std::copy_n(paths.data(), paths.size(), result.path_bytes().data());
  }

  template <class T>
  static std::span<T> stage(PinnedBuffer& buffer, std::span<const T> values) {
    const std::span<T> pinned = buffer.hold<T>(values.size());
    std::copy(values.begin(), values.end(), pinned.begin());
    return pinned;
  }

  /// With a thread per leaf, if `wanted` is this variant.
  template <CudaVariant Variant, class Target>
  void queue_leaves(CudaVariant wanted, const TreeRequest& request, DeviceSpan<TreeJob> jobs,
                    DeviceSpan<std::uint8_t> nodes) {
    if (wanted != Variant) return;
    const Forest forest = request.forest();
    with_scheme<Target>(request.kind, [&](auto scheme) {
      using Scheme = decltype(scheme)::type;
      constexpr bool compiled = is_compiled_for(Variant, Scheme::id, Scheme::hash, Scheme::node_bytes);
      if constexpr (compiled && Variant == CudaVariant::shared_schedules) {
        const std::vector<JobGroup> list = group_by_address(request.jobs, warp_threads);
        const auto groups = groups_.hold<JobGroup>(list.size());
        stream_.upload(stage<JobGroup>(pinned_groups_, list), groups);
        // A launch of keygen's is one run. Forced on lone jobs it is many, which keeps each kernel short.
        const std::uint32_t run = std::max(8 * filling_leaves_ / warp_threads >> forest.height, 1U);
        for (std::uint32_t first = 0; first < list.size(); first += run) {
          const std::uint32_t count = std::min(run, static_cast<std::uint32_t>(list.size()) - first);
          launch(stream_, blocks_for((count << forest.height) * warp_threads), sharing_leaf_kernel<Scheme>,
                 jobs, groups.subspan(first, count), forest, nodes);
        }
      } else if constexpr (compiled) {
        launch(stream_, blocks_for(forest.row_size(0)), leaf_kernel<Scheme>, request.kind, jobs, forest,
               nodes);
      }
    });
  }

  /// In runs of leaves, which bounds the memory for chain ends.
  template <class Scheme>
  void queue_leaves_by_chain(TreeKind kind, DeviceSpan<TreeJob> jobs, Forest forest,
                             DeviceSpan<std::uint8_t> nodes) {
    const std::uint32_t total = forest.row_size(0);
    const std::uint32_t leaf_bytes = Scheme::chains(kind) * Scheme::node_bytes;
    const std::uint32_t run =
        std::min(total, filling_leaves_ * chain_end_bytes_per_filling_leaf / leaf_bytes);
    const auto ends = chain_ends_.hold<std::uint8_t>(std::size_t{run} * leaf_bytes);
    for (std::uint32_t first = 0; first < total; first += run) {
      const LeafRange leaves{first, std::min(run, total - first)};
      stream_.zero(ends);
      launch(stream_, blocks_for(leaves.count * Scheme::chains(kind)), chain_kernel<Scheme>, kind, jobs,
             forest, leaves, ends);
      launch(stream_, blocks_for(leaves.count, fold_leaves_per_block<Scheme>), fold_kernel<Scheme>, kind,
             jobs, forest, leaves, ends, nodes);
    }
  }

  /// Gathers the requested paths, a word at a time. Returns where they will be after wait().
  std::span<std::uint8_t> queue_paths(const TreeRequest& request, DeviceSpan<std::uint8_t> nodes) {
    const std::uint32_t node_words = request.kind.node_bytes / 4;
    std::vector<std::uint32_t> sources;
    for (const std::uint32_t position : request.path_positions()) {
      for (std::uint32_t word = 0; word < node_words; ++word) sources.push_back(position * node_words + word);
    }
    if (sources.empty()) return {};

    const auto map = path_map_.hold<std::uint32_t>(sources.size());
    const auto paths = paths_.hold<std::uint8_t>(sources.size() * sizeof(std::uint32_t));
    stream_.upload(stage<std::uint32_t>(pinned_path_map_, sources), map);
    stream_.run_thrust([map, nodes, paths](const auto& policy) {
      thrust::gather(policy, map.data(), map.data() + map.size(),
                     reinterpret_cast<const std::uint32_t*>(nodes.data()),
                     reinterpret_cast<std::uint32_t*>(paths.data()));
    });
    const auto pinned = pinned_paths_.hold<std::uint8_t>(paths.size());
    stream_.download(paths, pinned);
    return pinned;
  }

  std::uint32_t filling_leaves_;
  DeviceBuffer jobs_, groups_, nodes_, chain_ends_, path_map_, paths_;
  PinnedBuffer pinned_jobs_, pinned_groups_, pinned_row_, pinned_rows_, pinned_path_map_, pinned_paths_;
  Stream stream_;  // Last, so that it is drained before the buffers go.
};

class CudaBackend final : public Backend {
 public:
  CudaBackend(int number, const cudaDeviceProp& device)
      : number_(number),
        description_(std::string(device.name) + ", sm_" + std::to_string(10 * device.major + device.minor)),
        multiprocessors_(static_cast<std::uint32_t>(device.multiProcessorCount)),
        chooser_(multiprocessors_ * filling_leaves_per_multiprocessor,
                 multiprocessors_ * launch_work_per_multiprocessor / 2) {}

  // The workspaces are wiped on the current device's default stream.
  ~CudaBackend() override {
    if (!idle_.empty()) cudaSetDevice(number_);
  }

  [[nodiscard]] std::string name() const override { return "cuda"; }
  [[nodiscard]] std::string description() const override { return description_; }
  [[nodiscard]] std::vector<std::string> variants() const override {
    return {cuda_variant_names.begin(), cuda_variant_names.end()};
  }
  [[nodiscard]] bool offers(std::size_t variant, TreeKind kind) const override {
    return is_compiled_for(static_cast<CudaVariant>(variant), kind);
  }
  [[nodiscard]] std::uint64_t launch_work() const override {
    return multiprocessors_ * launch_work_per_multiprocessor;
  }
  [[nodiscard]] unsigned keys_abreast(TreeKind kind) const override {
    return is_compiled_for(CudaVariant::shared_schedules, kind) ? warp_threads : 1;
  }
  [[nodiscard]] unsigned concurrency() const override { return 2; }
  [[nodiscard]] bool leaves_cpu_idle() const override { return true; }

 private:
  // After a failure the workspace is not put back: destroying it wipes whatever it still holds.
  void compute(const TreeRequest& request, unsigned level, ByteView row, TreeNodes& result) override {
    const StackWiper wiper;
    // The current device belongs to the thread, and any thread may call.
    check_cuda(cudaSetDevice(number_), "choosing the GPU");
    std::unique_ptr<Workspace> workspace = take_workspace();
    try {
      auto variant = static_cast<CudaVariant>(request.variant.value_or(0));
      if (!request.variant && row.empty())
        variant = chooser_.choose(
            request, [&](CudaVariant each) { return time_trial(*workspace, request.kind, each); });
      const std::shared_lock beside_others(card_);
      workspace->compute(request, variant, level, row, result);
    } catch (const thrust::system_error& error) {
      throw MachineError(std::string("CUDA failed: ") + error.what());
    }
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(workspace));
  }

  /// One wave of three blocks on each multiprocessor, from seeds of zeros, with the card to itself.
  [[nodiscard]] double time_trial(Workspace& workspace, TreeKind kind, CudaVariant variant) {
    constexpr unsigned height = 4;
    const unsigned warps = std::max(3 * block_threads * multiprocessors_ / warp_threads >> height, 1U);
    TreeJob job{};
    job.tree_height = height;
    const std::vector<TreeJob> jobs(std::size_t{warps} * warp_threads, job);
    const TreeRequest request{.kind = kind, .height = height, .jobs = jobs, .lowest_level = height};
    TreeNodes roots(request);
    const std::scoped_lock alone(card_);
    const auto start = std::chrono::steady_clock::now();
    workspace.compute(request, variant, 0, {}, roots);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  std::unique_ptr<Workspace> take_workspace() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty())
      return std::make_unique<Workspace>(multiprocessors_ * filling_leaves_per_multiprocessor);
    std::unique_ptr<Workspace> workspace = std::move(idle_.back());
    idle_.pop_back();
    return workspace;
  }

  int number_;
  std::string description_;
  std::uint32_t multiprocessors_;
  VariantChooser chooser_;
  std::shared_mutex card_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Workspace>> idle_;
};

}  // namespace

unsigned cuda_device_count() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    throw MachineError(
        "no NVIDIA driver was found, or it is too old for CUDA 13 (version 580 or later is needed)");
  }
  if (status == cudaErrorNoDevice || (status == cudaSuccess && count == 0)) {
    throw MachineError("the NVIDIA driver shows no GPU; look at nvidia-smi and CUDA_VISIBLE_DEVICES");
  }
  check_cuda(status, "looking for a GPU");
  return static_cast<unsigned>(count);
}

std::unique_ptr<Backend> make_cuda_backend(unsigned device) {
  if (device >= cuda_device_count()) throw MachineError("there is no GPU " + std::to_string(device));
  const auto number = static_cast<int>(device);
  cudaDeviceProp properties{};
  check_cuda(cudaGetDeviceProperties(&properties, number), "describing the GPU");
  check_cuda(cudaSetDevice(number), "opening the GPU");
  auto backend = std::make_unique<CudaBackend>(number, properties);

  cudaFuncAttributes attributes{};
  cudaError_t loaded = cudaSuccess;
  with_scheme<Gpu>(TreeKind{}, [&](auto scheme) {
    loaded = cudaFuncGetAttributes(&attributes, leaf_kernel<typename decltype(scheme)::type>);
  });
  if (loaded == cudaErrorNoKernelImageForDevice || loaded == cudaErrorInvalidDeviceFunction) {
    cudaGetLastError();
    throw MachineError("this build has no code for the " + backend->description() +
                       "; build it on this machine, or with CUDAARCHS set (sm_75 or later is needed)");
  }
  check_cuda(loaded, "loading the kernels");
  return backend;
}

}  // namespace hashgrove::kernels
