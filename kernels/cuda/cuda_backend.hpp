// The CUDA back end.
#pragma once

#include <memory>

#include "kernels/backend.hpp"

namespace hashgrove::kernels {

/// Opens the first visible GPU, or throws a MachineError that says why there is none to use.
std::unique_ptr<Backend> make_cuda_backend();

}  // namespace hashgrove::kernels
