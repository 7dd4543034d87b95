#include "cli/console.hpp"
#include "cli/service_commands.hpp"
#include "server/client/client.hpp"

namespace hashgrove::cli {

Exit run(const HealthOptions& options, Console& console) {
  const bool serving = server::Client(options.access).is_serving(options.liveness ? "liveness" : "");
  console.result({{"serving", serving}}, serving ? "SERVING" : "NOT_SERVING");
  return serving ? Exit::done : Exit::answer_is_no;
}

}  // namespace hashgrove::cli
