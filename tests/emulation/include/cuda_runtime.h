// A stand-in for the CUDA runtime, so that tests can compile the real .cu sources as C++. A block's
// threads run as fibers, and a stream's work runs only when somebody waits for it. It says nothing about
// speed, and it is never offered as a back end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier, performance-enum-size): CUDA's
// names
#define __global__
#define __launch_bounds__(...)
#define __shared__ static  // Blocks run one at a time.
#define __syncthreads() ::emulation::barrier()
#define threadIdx ::emulation::thread_index()
#define blockIdx ::emulation::block_index()

enum cudaError_t {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorInvalidConfiguration,
  cudaErrorInsufficientDriver,
  cudaErrorNoDevice,
  cudaErrorNoKernelImageForDevice,
  cudaErrorInvalidDeviceFunction,
  cudaErrorUnknown,
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
inline constexpr unsigned cudaStreamNonBlocking = 1;
inline constexpr unsigned cudaEventBlockingSync = 1;
inline constexpr unsigned cudaEventDisableTiming = 2;

using cudaStream_t = struct CUstream_st*;
using cudaEvent_t = struct CUevent_st*;

struct cudaDeviceProp {
  const char* name;
  int major;
  int minor;
  int multiProcessorCount;
};
struct cudaFuncAttributes {};

const char* cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetLastError();
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device);
cudaError_t cudaMalloc(void** memory, std::size_t size);
cudaError_t cudaMallocHost(void** memory, std::size_t size);
cudaError_t cudaFree(void* memory);
cudaError_t cudaFreeHost(void* memory);
cudaError_t cudaMemset(void* memory, int value, std::size_t size);
cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t size, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaEventDestroy(cudaEvent_t event);

namespace emulation {

/// The order in which blocks run, and a block's threads between two barriers.
enum class Order : std::uint8_t { forward, reverse, shuffled };

/// Change these only while nothing runs.
struct Settings {
  Order order = Order::shuffled;
  bool drop_barriers = false;  // a planted bug
  unsigned lost_launch = 0;    // another: it counts down with each launch, which does nothing at 1
  unsigned failing_call = 0;   // counts down with each call that can fail, which then does at 1
  int devices = 1;
  int dying_device = -1;  // once it has run so many kernels, every call on it that can fail does
  unsigned kernels_before_death = 0;
  cudaError_t device_count_status = cudaSuccess;
  cudaError_t kernel_status = cudaSuccess;
};
Settings& settings();

struct Index {
  unsigned x;
};
Index thread_index();
Index block_index();
void barrier();

void enqueue(cudaStream_t stream, std::function<void()> work);
void enqueue_grid(cudaStream_t stream, unsigned blocks, unsigned threads, std::function<void()> kernel);

/// Since the start of the process.
unsigned kernels_queued_on(int device);

/// Of device and pinned memory.
std::size_t live_allocations();
std::size_t allocations_freed_unwiped();
bool any_allocation_holds(std::span<const std::uint8_t> bytes);

}  // namespace emulation

template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* /*attributes*/, Kernel* /*kernel*/) {
  return emulation::settings().kernel_status;
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier, performance-enum-size)
