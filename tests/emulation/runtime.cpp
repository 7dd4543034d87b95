// The stand-in's memory, streams and errors. It is stricter than CUDA: a copy must be between pinned
// memory and device memory, and inside one allocation at each end. Streams and device memory can be used only
// while their device is the thread's current one.
#include <cuda_runtime.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "tests/emulation/grid.hpp"

// NOLINTBEGIN(readability-identifier-naming): CUDA's names
struct CUstream_st {
  std::deque<std::function<void()>> queue;
  std::size_t done = 0;
  int device = 0;

  void run_until(std::size_t count) {
    for (; done < count; ++done) {
      const std::function<void()> work = std::move(queue.front());
      queue.pop_front();
      work();
    }
  }
  [[nodiscard]] std::size_t queued() const { return done + queue.size(); }
};

struct CUevent_st {
  cudaStream_t stream = nullptr;
  std::size_t position = 0;
};
// NOLINTEND(readability-identifier-naming)

namespace {

enum class Space : std::uint8_t { device, pinned };

struct Allocation {
  Space space;
  int device;
  std::vector<std::uint8_t> bytes;
};

std::mutex mutex;
std::map<const void*, Allocation> allocations;
std::size_t freed_unwiped = 0;
std::map<int, unsigned> kernels_queued;
thread_local int current_device = 0;
thread_local cudaError_t last_error = cudaSuccess;

cudaError_t fail(cudaError_t error) { return last_error = error; }

bool runs_out(unsigned& countdown) {
  const std::scoped_lock lock(mutex);
  if (countdown == 0) return false;
  return --countdown == 0;
}

bool is_dead(int device) {
  const std::scoped_lock lock(mutex);
  return device == emulation::settings().dying_device && emulation::settings().kernels_before_death == 0;
}

bool is_made_to_fail() { return runs_out(emulation::settings().failing_call) || is_dead(current_device); }

bool cannot_use(cudaStream_t stream) { return is_made_to_fail() || stream->device != current_device; }

bool lies_in(Space space, const void* memory, std::size_t size) {
  const std::scoped_lock lock(mutex);
  auto after = allocations.upper_bound(memory);
  if (after == allocations.begin()) return false;
  const Allocation& allocation = (--after)->second;
  return allocation.space == space && (space == Space::pinned || allocation.device == current_device) &&
         static_cast<const std::uint8_t*>(memory) + size <= allocation.bytes.data() + allocation.bytes.size();
}

cudaError_t allocate(Space space, void** memory, std::size_t size) {
  if (is_made_to_fail()) return fail(cudaErrorUnknown);
  std::vector<std::uint8_t> bytes(size, 0xcd);
  *memory = bytes.data();
  const std::scoped_lock lock(mutex);
  allocations.emplace(*memory, Allocation{space, current_device, std::move(bytes)});
  return cudaSuccess;
}

cudaError_t release(Space space, const void* memory) {
  const std::scoped_lock lock(mutex);
  const auto found = allocations.find(memory);
  if (found == allocations.end() || found->second.space != space) return fail(cudaErrorInvalidValue);
  if (std::ranges::any_of(found->second.bytes, std::identity{})) ++freed_unwiped;
  allocations.erase(found);
  return cudaSuccess;
}

}  // namespace

namespace emulation {

Settings& settings() {
  static Settings instance;
  return instance;
}

void enqueue(cudaStream_t stream, std::function<void()> work) { stream->queue.push_back(std::move(work)); }

void enqueue_grid(cudaStream_t stream, unsigned blocks, unsigned threads, std::function<void()> kernel) {
  if (blocks == 0 || cannot_use(stream)) {
    fail(cudaErrorInvalidConfiguration);
    return;
  }
  if (runs_out(settings().lost_launch)) return;
  if (current_device == settings().dying_device) runs_out(settings().kernels_before_death);
  const std::scoped_lock lock(mutex);
  ++kernels_queued[current_device];
  enqueue(stream, [blocks, threads, body = std::move(kernel)] { run_grid(blocks, threads, body); });
}

unsigned kernels_queued_on(int device) { return kernels_queued[device]; }

std::size_t live_allocations() { return allocations.size(); }
std::size_t allocations_freed_unwiped() { return freed_unwiped; }

bool any_allocation_holds(std::span<const std::uint8_t> bytes) {
  return std::ranges::any_of(allocations, [&](const auto& entry) {
    return !std::ranges::search(entry.second.bytes, bytes).empty();
  });
}

}  // namespace emulation

const char* cudaGetErrorString(cudaError_t /*error*/) { return "an emulated error"; }
cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

cudaError_t cudaGetDeviceCount(int* count) {
  *count = emulation::settings().devices;
  return emulation::settings().device_count_status;
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= emulation::settings().devices) return fail(cudaErrorInvalidValue);
  current_device = device;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  if (is_dead(device)) return fail(cudaErrorInvalidValue);
  *properties = {"CPU emulation", 0, 0, 1};
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, std::size_t size) { return allocate(Space::device, memory, size); }
cudaError_t cudaMallocHost(void** memory, std::size_t size) { return allocate(Space::pinned, memory, size); }
cudaError_t cudaFree(void* memory) { return release(Space::device, memory); }
cudaError_t cudaFreeHost(void* memory) { return release(Space::pinned, memory); }

cudaError_t cudaMemset(void* memory, int value, std::size_t size) {
  if (!lies_in(Space::device, memory, size)) return fail(cudaErrorInvalidValue);
  std::memset(memory, value, size);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t size, cudaStream_t stream) {
  if (cannot_use(stream) || !lies_in(Space::device, memory, size)) return fail(cudaErrorInvalidValue);
  emulation::enqueue(stream, [=] { std::memset(memory, value, size); });
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const bool upload = kind == cudaMemcpyHostToDevice;
  if (cannot_use(stream) || !lies_in(Space::device, upload ? to : from, size) ||
      !lies_in(Space::pinned, upload ? from : to, size)) {
    return fail(cudaErrorInvalidValue);
  }
  emulation::enqueue(stream, [=] { std::memcpy(to, from, size); });
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  if (is_made_to_fail()) return fail(cudaErrorUnknown);
  *stream = new CUstream_st;
  (*stream)->device = current_device;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  if (stream != nullptr) stream->run_until(stream->queued());
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  if (is_made_to_fail()) return fail(cudaErrorUnknown);
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  if (cannot_use(stream)) return fail(cudaErrorUnknown);
  *event = {stream, stream->queued()};
  return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  if (is_made_to_fail()) return fail(cudaErrorUnknown);
  if (event->stream != nullptr) event->stream->run_until(event->position);
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}
