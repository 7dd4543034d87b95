// The CPU back ends: OpenMP across leaves, and an instruction set's lanes within each thread.
#pragma once

#include <memory>

#include "kernels/backend.hpp"
#include "kernels/cpu/instruction_sets.hpp"

namespace hashgrove::kernels {

/// OMP_NUM_THREADS if it is set, otherwise the number of CPUs that this process may run on.
unsigned default_thread_count();

/// `set` must be supported.
std::unique_ptr<Backend> make_cpu_backend(const InstructionSet& set, unsigned threads);

}  // namespace hashgrove::kernels
