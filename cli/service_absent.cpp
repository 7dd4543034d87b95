// Takes the place of the service's commands in a build without gRPC.
#include "cli/service_commands.hpp"
#include "kernels/errors.hpp"

namespace hashgrove::cli {
namespace {

[[noreturn]] void refuse() {
  throw MachineError(
      "this program was built without the service; use ./run build, or CMake's -DHASHGROVE_SERVER=ON");
}

}  // namespace

Exit run(const ServeOptions& /*options*/, Console& /*console*/) { refuse(); }
Exit run(const TokenOptions& /*options*/, Console& /*console*/) { refuse(); }
Exit run(const SubmitOptions& /*options*/, Console& /*console*/) { refuse(); }
Exit run(const JobsOptions& /*options*/, Console& /*console*/) { refuse(); }
Exit run(const HealthOptions& /*options*/, Console& /*console*/) { refuse(); }

}  // namespace hashgrove::cli
