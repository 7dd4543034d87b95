#include "host/params.hpp"

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "host/util/text.hpp"
#include "kernels/errors.hpp"

namespace hashgrove::cli {

Exit run(const ParamsOptions& options, Console& console) {
  const std::string filter = ascii_upper(options.filter);
  std::vector<std::vector<std::string>> rows = {
      {"SET", "SIGNATURES", "PUBLIC KEY", "SIGNATURE", "COMPRESSIONS A KEY"}};
  for (const ParameterSet& set : parameter_sets()) {
    if (set.name.find(filter) == std::string::npos) continue;
    console.result({{"params", set.name},
                    {"signatures", std::to_string(set.signatures())},
                    {"public_key_bytes", static_cast<std::uint32_t>(set.public_key_bytes())},
                    {"signature_bytes", static_cast<std::uint32_t>(set.signature_bytes())},
                    {"seed_bytes", static_cast<std::uint32_t>(set.seed_bytes())},
                    {"work", std::to_string(set.key_work())}});
    rows.push_back({set.name, "2^" + std::to_string(set.total_height),
                    std::to_string(set.public_key_bytes()) + " B",
                    std::to_string(set.signature_bytes()) + " B", std::to_string(set.key_work())});
  }
  if (rows.size() == 1)
    throw InputError("no parameter set's name contains " + in_quotes(options.filter) +
                     "; 'hashgrove params' lists them all");
  console.text_result(table(rows));
  return Exit::done;
}

}  // namespace hashgrove::cli
