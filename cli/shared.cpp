#include "cli/shared.hpp"

#include <unistd.h>

#include "host/backends.hpp"
#include "host/util/text.hpp"

namespace hashgrove::cli {

Engine open_engine(const BackendChoice& choice, TreeKind kind, CheckLevel level, Console& console) {
  const BackendOptions options{.threads = choice.threads, .fastest_for = kind};
  const std::shared_ptr<Backend> backend = open_backend(choice.name, options);
  const std::shared_ptr<Backend> other =
      level == CheckLevel::cross ? open_other_backend(*backend, options) : nullptr;

  const auto describe = [](const Backend& described) {
    return described.name() + " (" + described.description() + ")";
  };
  console.say("Back end: " + describe(*backend) + (other ? ", checked by " + describe(*other) : ""));
  // Whoever has an NVIDIA driver expects the GPU to be used.
  if (choice.name == "auto" && backend->name() != "cuda" && access("/dev/nvidiactl", F_OK) == 0) {
    console.say("The GPU is not used: " + try_backend("cuda").reason);
  }
  return {kind, backend, level, other};
}

JsonFields key_fields(const v1::KeyRecord& record) {
  return {{"id", record.id()},
          {"params", record.params()},
          {"public_key", to_hex(as_bytes(record.public_key()))}};
}

}  // namespace hashgrove::cli
