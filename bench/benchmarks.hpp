#pragma once

namespace hashgrove::bench {

/// bare/ and trees/: hash loops, and back ends without the pipeline.
void register_kernel_benchmarks();

/// keygen/: the whole command, as a child process.
void register_command_benchmarks();

/// big/: ranks against threads, a million keys, and all that follows the hashing.
void register_big_batch_benchmarks();

/// signing/: verifying, SLH-DSA beside OpenSSL, and the `sign` command.
void register_signing_benchmarks();

/// service/: a real server under load.
void register_service_benchmarks();

}  // namespace hashgrove::bench
