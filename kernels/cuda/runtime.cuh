// The CUDA runtime behind small owning classes. Tests compile this file as C++ too, against a stand-in
// for <cuda_runtime.h>; only launch() and Stream::run_thrust() differ there.
#pragma once

#include <cuda_runtime.h>
#include <thrust/device_malloc_allocator.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>

#include "kernels/attributes.hpp"
#include "kernels/errors.hpp"
#include "kernels/secret.hpp"

namespace hashgrove::kernels {

/// Every kernel is compiled for, and launched with, blocks of this many threads.
inline constexpr unsigned block_threads = 128;

/// Asks for so many resident blocks. Three allow 168 registers a thread, and two 255. Left to itself, ptxas
/// stops at 128 and spills.
#define HG_KERNEL(resident_blocks) __global__ __launch_bounds__(block_threads, resident_blocks)

/// For a helper that only a kernel can call, as it has a barrier.
#ifdef __CUDACC__
#define HG_DEVICE __device__ __forceinline__
#else
#define HG_DEVICE inline
#endif

inline void check_cuda(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Otherwise the next launch would report this error again.
  throw MachineError(std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(status));
}

/// Device memory. Only a DeviceBuffer makes one, so a host pointer cannot reach a kernel.
template <class T>
class DeviceSpan {
 public:
  [[nodiscard]] HG_INLINE T* data() const { return data_; }
  [[nodiscard]] HG_INLINE std::size_t size() const { return size_; }
  [[nodiscard]] DeviceSpan subspan(std::size_t first, std::size_t count) const {
    return {data_ + first, count};
  }

 private:
  friend class DeviceBuffer;
  DeviceSpan(T* data, std::size_t size) : data_(data), size_(size) {}

  T* data_;
  std::size_t size_;
};

/// The driver hands freed memory to other allocations as it is.
template <class T>
struct WipingAllocator : thrust::device_malloc_allocator<T> {
  template <class Other>
  struct rebind {  // NOLINT(readability-identifier-naming): allocators must spell it so
    using other = WipingAllocator<Other>;
  };

  thrust::device_ptr<T> allocate(std::size_t count) {
    void* memory = nullptr;
    check_cuda(cudaMalloc(&memory, count * sizeof(T)), "allocating device memory");
    return thrust::device_ptr<T>(static_cast<T*>(memory));
  }

  // These fail only when the context is lost, and its memory with it.
  void deallocate(thrust::device_ptr<T> memory, std::size_t count) noexcept {
    cudaMemset(memory.get(), 0, count * sizeof(T));
    cudaStreamSynchronize(nullptr);
    cudaFree(memory.get());
  }
};

/// Device memory that is kept between launches and only grows, since freeing stalls every stream.
class DeviceBuffer {
 public:
  /// Room for `count` elements. Earlier contents and spans are lost, so no work may be using them.
  template <class T>
  DeviceSpan<T> hold(std::size_t count) {
    const std::size_t needed = (count * sizeof(T) + sizeof(std::uint32_t) - 1) / sizeof(std::uint32_t);
    if (needed > words_.size()) {
      Storage().swap(words_);
      Storage(needed).swap(words_);
    }
    return {reinterpret_cast<T*>(thrust::raw_pointer_cast(words_.data())), count};
  }

 private:
  using Storage = thrust::device_vector<std::uint32_t, WipingAllocator<std::uint32_t>>;
  Storage words_;
};

/// Page-locked host memory, which the device copies from and to while it computes.
class PinnedBuffer {
 public:
  PinnedBuffer() = default;
  PinnedBuffer(const PinnedBuffer&) = delete;
  PinnedBuffer& operator=(const PinnedBuffer&) = delete;
  ~PinnedBuffer() { release(); }

  /// As DeviceBuffer::hold.
  template <class T>
  std::span<T> hold(std::size_t count) {
    if (count * sizeof(T) > size_) {
      release();
      check_cuda(cudaMallocHost(&memory_, count * sizeof(T)), "allocating pinned memory");
      size_ = count * sizeof(T);
    }
    return {static_cast<T*>(memory_), count};
  }

 private:
  void release() noexcept {
    if (size_ == 0) return;
    wipe(memory_, size_);
    cudaFreeHost(memory_);
    size_ = 0;
  }

  void* memory_ = nullptr;
  std::size_t size_ = 0;
};

/// Work runs in order, some time between the call that queues it and the end of wait().
class Stream {
 public:
  Stream() {
    cudaStream_t stream = nullptr;
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    stream_.reset(stream);
    // Waiting on this kind of event sleeps, and leaves the core to checking and sealing.
    cudaEvent_t event = nullptr;
    check_cuda(cudaEventCreateWithFlags(&event, cudaEventBlockingSync | cudaEventDisableTiming),
               "creating an event");
    done_.reset(event);
  }

  [[nodiscard]] cudaStream_t handle() const { return stream_.get(); }

  template <class T>
  void upload(std::span<T> pinned, DeviceSpan<T> device) const {
    check_cuda(
        cudaMemcpyAsync(device.data(), pinned.data(), pinned.size_bytes(), cudaMemcpyHostToDevice, handle()),
        "copying to the device");
  }

  template <class T>
  void download(DeviceSpan<T> device, std::span<T> pinned) const {
    check_cuda(
        cudaMemcpyAsync(pinned.data(), device.data(), pinned.size_bytes(), cudaMemcpyDeviceToHost, handle()),
        "copying from the device");
  }

  template <class T>
  void zero(DeviceSpan<T> device) const {
    check_cuda(cudaMemsetAsync(device.data(), 0, device.size() * sizeof(T), handle()),
               "wiping device memory");
  }

  /// Queues algorithm(policy), which must capture by value.
  template <class Algorithm>
  void run_thrust(const Algorithm& algorithm) const {
#ifdef __CUDACC__
    algorithm(thrust::cuda::par_nosync.on(handle()));
#else
    emulation::enqueue(handle(), [algorithm] { algorithm(thrust::device); });
#endif
  }

  void wait() const {
    check_cuda(cudaEventRecord(done_.get(), handle()), "recording an event");
    check_cuda(cudaEventSynchronize(done_.get()), "running a launch");
  }

 private:
  struct Destroy {
    // Queued work may still use buffers that are about to be freed.
    void operator()(cudaStream_t stream) const {
      cudaStreamSynchronize(stream);
      cudaStreamDestroy(stream);
    }
    void operator()(cudaEvent_t event) const { cudaEventDestroy(event); }
  };

  std::unique_ptr<std::remove_pointer_t<cudaStream_t>, Destroy> stream_;
  std::unique_ptr<std::remove_pointer_t<cudaEvent_t>, Destroy> done_;
};

constexpr unsigned blocks_for(std::uint32_t items, unsigned items_per_block = block_threads) {
  return (items + items_per_block - 1) / items_per_block;
}

template <class... Parameters>
void launch(const Stream& stream, unsigned blocks, void (*kernel)(Parameters...),
            std::type_identity_t<Parameters>... arguments) {
  static_assert((!std::is_pointer_v<Parameters> && ...), "pass memory as a DeviceSpan");
#ifdef __CUDACC__
  kernel<<<blocks, block_threads, 0, stream.handle()>>>(arguments...);
#else
  emulation::enqueue_grid(stream.handle(), blocks, block_threads, [=] { kernel(arguments...); });
#endif
  check_cuda(cudaGetLastError(), "starting a kernel");
}

}  // namespace hashgrove::kernels
