// What several commands do alike.
#pragma once

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "hashgrove/v1/key.pb.h"
#include "host/keygen/engine.hpp"

namespace hashgrove::cli {

/// Opens and tests the back ends, and says which it took.
Engine open_engine(const BackendChoice& choice, TreeKind kind, CheckLevel level, Console& console);

/// id, params and public_key.
JsonFields key_fields(const v1::KeyRecord& record);

}  // namespace hashgrove::cli
