// The statements that the service signs for its jobs.
#pragma once

#include "host/statement/maker.hpp"
#include "server/config/config.hpp"

namespace hashgrove::server {

inline constexpr const char* default_maker_file = "maker.pem";

/// The one that the configuration names. It is read at each call, so a renewed certificate needs no restart.
std::unique_ptr<const Maker> load_configured_maker(const MakerSettings& settings);
/// That one, or else the data folder's own, which is made if neither it nor its certificate is there.
std::unique_ptr<const Maker> service_maker(const Config& config, const Path& data);

}  // namespace hashgrove::server
