#include "tests/server/replicas.hpp"

#include "host/base/text.hpp"

namespace hashgrove::testing {

Replica& Replicas::add(const Words& options) {
  Replica& replica = replicas.emplace_back("replica" + std::to_string(replicas.size()), options,
                                           std::make_unique<Relay>(database.port()));
  if (!try_to_start(replica))
    throw std::runtime_error("a server did not start: " + replica.process->err_so_far());
  return replica;
}

bool Replicas::try_to_start(Replica& replica) const {
  Words command = Words{program_of_next,
                        "serve",
                        "--json",
                        "--data",
                        replica.folder,
                        "--config",
                        "state/config.toml",
                        "--metrics",
                        "127.0.0.1:0",
                        "--health",
                        "127.0.0.1:0",
                        "--threads",
                        "1",
                        "--database",
                        Postgres::url_of({replica.relay->port()})} +
                  replica.options;
  if (std::ranges::count(command, "worker") == 0) command = command + Words{"--listen", replica.address};
  if (program_of_next == paths::program) command = command + Words{"--backend", "cpu"};
  Child& process = *(replica.process = std::make_unique<Child>(command, scratch.path()));
  if (!eventually([&] { return process.out_so_far().ends_with('\n') || process.has_ended(); }) ||
      process.has_ended())
    return false;
  const nlohmann::json endpoints = nlohmann::json::parse(process.out_so_far());
  replica.address = endpoints.value("address", "");
  replica.metrics = endpoints.at("metrics");
  replica.health = endpoints.at("health");
  return true;
}

Words Replicas::through_all(const Words& arguments) const {
  Words addresses;
  for (const Replica& replica : replicas) {
    if (!replica.address.empty()) addresses.push_back(replica.address);
  }
  return arguments +
         Words{"--server", joined(addresses, ","), "--ca", "state/client/ca.pem", "--token-file", "token"};
}

}  // namespace hashgrove::testing
