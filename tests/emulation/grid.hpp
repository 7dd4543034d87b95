#pragma once

#include <functional>

namespace emulation {

/// Runs every thread of every block to its end. Grids run one at a time.
void run_grid(unsigned blocks, unsigned threads, const std::function<void()>& kernel);

}  // namespace emulation
