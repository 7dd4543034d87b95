#pragma once

#include <nlohmann/json.hpp>

namespace hashgrove::api {

/// A report as one HTML page that loads nothing and runs nothing. Every value stays text.
std::string report_page(const nlohmann::ordered_json& report);

}  // namespace hashgrove::api
