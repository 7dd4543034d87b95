#include "host/backends.hpp"

#include "cli/commands.hpp"
#include "cli/console.hpp"

namespace hashgrove::cli {

Exit run(const BackendsOptions& /*options*/, Console& console) {
  std::vector<std::string> names = backend_names();
  names.insert(names.begin(), {"auto", "cpu"});
  std::vector<std::vector<std::string>> rows = {{"BACK END", "AVAILABLE", "DETAIL"}};
  for (const std::string& name : names) {
    const BackendOffer offer = try_backend(name);
    std::string detail;
    if (offer.backend)
      detail =
          offer.backend->name() == name ? offer.backend->description() : "takes " + offer.backend->name();
    console.result({{"name", name},
                    {"available", offer.backend != nullptr},
                    {"reason", offer.reason},
                    {"detail", detail}});
    rows.push_back({name, offer.backend ? "yes" : "no", offer.backend ? detail : offer.reason});
  }
  console.text_result(table(rows));
  return Exit::done;
}

}  // namespace hashgrove::cli
