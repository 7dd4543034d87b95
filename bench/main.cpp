#include <openssl/crypto.h>

#include <iostream>
#include <string_view>

#include "bench/benchmarks.hpp"
#include "host/base/machine.hpp"
#include "host/base/openssl.hpp"

namespace {

/// The benchmarks own their back ends, which must go before CUDA shuts down at exit.
struct Registration {
  Registration() = default;
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;
  ~Registration() { benchmark::ClearRegisteredBenchmarks(); }
};

/// Takes our own options out of the arguments.
hashgrove::bench::Settings take_settings(int& argc, char** argv) {
  hashgrove::bench::Settings settings;
  int kept = 1;
  for (int i = 1; i < argc; ++i) {
    const std::string_view word = argv[i];
    const std::string_view value = word.substr(word.find('=') + 1);
    const std::size_t name_end = value.find('=');
    if (word == "--full") {
      settings.full = true;
    } else if (word.starts_with("--bouncy-castle=")) {
      settings.bouncy_castle = value;
      settings.peers.emplace_back("Bouncy Castle (Java)", settings.bouncy_castle + " keygen");
    } else if (word.starts_with("--signing-peer=")) {
      settings.signing_peer = value;
    } else if (word.starts_with("--postgres=")) {
      settings.postgres = value;
    } else if (word.starts_with("--python=")) {
      settings.python = value;
    } else if (word.starts_with("--peer=") && name_end != std::string_view::npos && name_end > 0) {
      settings.peers.emplace_back(value.substr(0, name_end), value.substr(name_end + 1));
    } else {
      argv[kept++] = argv[i];
    }
  }
  argc = kept;
  return settings;
}

void print_help() {
  std::cout << "hashgrove-bench [--full] [--peer=NAME=COMMAND]... [--signing-peer=COMMAND] "
               "[--bouncy-castle=COMMAND] [--postgres=URL] [--python=PATH],\n"
               "and the options of\n";
  benchmark::PrintDefaultHelp();
}

}  // namespace

int main(int argc, char** argv) try {
  const Registration registration;
  hashgrove::set_up_openssl();
  const hashgrove::bench::Settings settings = take_settings(argc, argv);
  benchmark::Initialize(&argc, argv, print_help);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  if (!settings.full && benchmark::GetBenchmarkFilter().empty())
    benchmark::SetBenchmarkFilter("-^(big|giant|python|service|signing|keygen/tall)/");
  benchmark::AddCustomContext("cpu", hashgrove::processor_name());
  benchmark::AddCustomContext("compiler", "GCC " __VERSION__);
  benchmark::AddCustomContext("openssl", OpenSSL_version(OPENSSL_VERSION_STRING));
  benchmark::AddCustomContext("mode", settings.full ? "full" : "quick");
  hashgrove::bench::register_kernel_benchmarks(settings);
  hashgrove::bench::register_command_benchmarks(settings);
  hashgrove::bench::register_thread_benchmarks(settings);
  hashgrove::bench::register_scheme_benchmarks(settings);
  hashgrove::bench::register_passphrase_benchmarks(settings);
  hashgrove::bench::register_big_batch_benchmarks();
  hashgrove::bench::register_signing_benchmarks();
  hashgrove::bench::register_giant_benchmarks(settings);
  hashgrove::bench::register_python_benchmarks(settings);
#ifdef HASHGROVE_SERVER
  hashgrove::bench::register_service_benchmarks();
  hashgrove::bench::register_replica_benchmarks(settings);
#endif
  const std::size_t ran = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return ran > 0 ? 0 : 2;
} catch (const std::exception& error) {
  std::cerr << "hashgrove-bench: " << error.what() << '\n';
  return 3;
}
