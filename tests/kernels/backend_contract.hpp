// What every back end must do. Each test program instantiates these for the back ends that it has.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <ostream>
#include <string>

#include "hashgrove/errors.hpp"
#include "kernels/backend.hpp"

namespace hashgrove::testing {

struct Candidate {
  std::string name;
  /// Throws a MachineError on a machine that lacks it.
  std::function<std::unique_ptr<Backend>(unsigned threads)> open;

  friend std::ostream& operator<<(std::ostream& out, const Candidate& candidate) {
    return out << candidate.name;
  }
};

/// Any other back end that does not open is broken.
inline bool may_be_unavailable(const std::string& name) {
  return name == "cuda" || name.starts_with("sha") || name.starts_with("arm-sha") || name.starts_with("avx");
}

class BackendContract : public ::testing::TestWithParam<Candidate> {
 protected:
  void SetUp() override {
    try {
      backend = GetParam().open(2);
    } catch (const MachineError& error) {
      if (!may_be_unavailable(GetParam().name)) throw;
      GTEST_SKIP() << GetParam().name << " is unavailable: " << error.what();
    }
  }

  std::shared_ptr<Backend> backend;
};

/// Apart, because one order of the simulated warps is enough for it.
class ContractForEveryKind : public BackendContract {};

/// Apart, because whole keys are too slow for the sanitizers.
class SlowBackendContract : public BackendContract {};

}  // namespace hashgrove::testing
