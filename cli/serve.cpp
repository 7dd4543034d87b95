#include "cli/console.hpp"
#include "cli/process.hpp"
#include "cli/service_commands.hpp"
#include "server/config/config.hpp"
#include "server/config/setup.hpp"
#include "server/server.hpp"

namespace hashgrove::cli {
namespace {

using server::Address;

std::optional<Address> address_in(const std::optional<std::string>& text) {
  return text ? std::optional(Address::parse(*text)) : std::nullopt;
}

void show_first_steps(const ServeOptions& options, const Path& config_file, Address address,
                      Console& console) {
  const Path client = config_file.parent_path() / "client";
  std::string steps = "Made " + shown(config_file) + ", a certificate for the server, and a first tenant.\n" +
                      "Its credentials are in " + shown(client) +
                      ": hand them to its user, and remove them here.\nNext:";
  if (!options.listen) {
    std::vector<std::string> serve = {"serve", "--data", options.data};
    if (options.config) serve.insert(serve.end(), {"--config", *options.config});
    steps += "\n  " + command_text(serve);
  }
  if (address.host == "0.0.0.0" || address.host == "::") address.host = "localhost";
  console.say(steps + "\n  " +
              command_text({"submit", "XMSS-SHA2_10_256", "--count", "10", "--out", "keys", "--server",
                            address.port == 0 ? "HOST:PORT" : address.text(), "--ca", client / "ca.pem",
                            "--token-file", client / "token"}));
}

}  // namespace

Exit run(const ServeOptions& options, Console& console) {
  const server::ServerOptions server{
      .data = options.data,
      .config_file = options.config ? Path(*options.config) : Path(options.data) / "config.toml",
      .listen = address_in(options.listen),
      .metrics = address_in(options.metrics),
      .insecure = options.insecure,
      .backend = options.backend.name,
      .threads = options.backend.threads};
  forbid_memory_dumps();
  if (options.init) {
    const Address listen = server.listen.value_or(server::FixedSettings().listen);
    if (server::set_up(server.config_file, listen, server.metrics)) {
      show_first_steps(options, server.config_file, listen, console);
    } else if (!options.listen) {
      console.say(shown(server.config_file) + " exists already, and was left as it is.");
    }
    if (!options.listen) return Exit::done;
  }
  // Only the default file may be absent.
  if (options.config) server::read_config(server.config_file);

  prepare_to_serve();
  const auto started = [&](const server::Endpoints& endpoints) {
    JsonFields fields = {{"address", endpoints.grpc.text()}};
    if (endpoints.metrics) fields.emplace_back("metrics", endpoints.metrics->text());
    console.result(fields,
                   "Listening on " + endpoints.grpc.text() + (options.insecure ? ", without TLS" : ""));
  };
  server::serve(server, started, stop_requested);
  return Exit::done;
}

}  // namespace hashgrove::cli
