#include "server/statements.hpp"

#include "host/base/files.hpp"
#include "host/base/text.hpp"
#include "server/observe/log.hpp"

namespace hashgrove::server {

std::unique_ptr<const Maker> load_configured_maker(const MakerSettings& settings) {
  MakerKey where{settings.key, settings.certificate};
  if (settings.passphrase_file) where.passphrase = Passphrase::load(*settings.passphrase_file);
  return std::make_unique<const Maker>(where, Events());
}

std::unique_ptr<const Maker> service_maker(const Config& config, const Path& data) {
  if (config.maker) return load_configured_maker(*config.maker);
  const Path file = data / default_maker_file;
  if (!name_is_taken(file)) {
    if (const auto fingerprint =
            Maker::create(file, "hashgrove service " + to_hex(public_random(4)), std::nullopt))
      log(Level::info, "maker_created", {{"maker", *fingerprint}});
  }
  return load_configured_maker({file});
}

}  // namespace hashgrove::server
