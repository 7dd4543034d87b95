#include "server/config/token.hpp"

#include "cli/console.hpp"
#include "cli/service_commands.hpp"

namespace hashgrove::cli {

Exit run(const TokenOptions& options, Console& console) {
  const std::string hash = server::save_new_token(options.file);
  console.say("Made " + shown(options.file) +
              ", for --token-file. Put its hash under the tenant in the server's configuration:");
  console.result({{"token_file", options.file}, {"token_sha256", hash}}, "token_sha256 = [\"" + hash + "\"]");
  return Exit::done;
}

}  // namespace hashgrove::cli
