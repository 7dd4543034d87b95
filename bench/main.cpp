#include <benchmark/benchmark.h>

#include <exception>
#include <iostream>

#include "bench/benchmarks.hpp"
#include "host/util/openssl.hpp"

namespace {

/// The benchmarks own their back ends, which must go before CUDA shuts down at exit.
struct Registration {
  Registration() = default;
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;
  ~Registration() { benchmark::ClearRegisteredBenchmarks(); }
};

}  // namespace

int main(int argc, char** argv) try {
  const Registration registration;
  hashgrove::set_up_openssl();
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  hashgrove::bench::register_kernel_benchmarks();
  hashgrove::bench::register_command_benchmarks();
  hashgrove::bench::register_big_batch_benchmarks();
  hashgrove::bench::register_signing_benchmarks();
#ifdef HASHGROVE_SERVER
  hashgrove::bench::register_service_benchmarks();
#endif
  const std::size_t ran = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return ran > 0 ? 0 : 2;
} catch (const std::exception& error) {
  std::cerr << "hashgrove-bench: " << error.what() << '\n';
  return 3;
}
