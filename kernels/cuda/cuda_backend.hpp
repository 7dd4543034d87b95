// The CUDA back end.
#pragma once

#include <memory>

#include "kernels/backend.hpp"

namespace hashgrove::kernels {

/// How many GPUs CUDA_VISIBLE_DEVICES leaves, or a MachineError that says why there are none.
unsigned cuda_device_count();

/// Opens one of those, or throws a MachineError that says why it cannot be used.
std::unique_ptr<Backend> make_cuda_backend(unsigned device = 0);

}  // namespace hashgrove::kernels
