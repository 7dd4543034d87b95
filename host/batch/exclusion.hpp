// Leaving out the ids of earlier batches.
#pragma once

#include <optional>

#include "host/batch/roster.hpp"

namespace hashgrove {

/// `roster` without the ids of `earlier`, or nothing if it has no others. An id that clashes with one of
/// those, but is not the same, is an InputError: it may or may not mean the same device.
std::optional<Roster> without(Roster roster, const IdList& earlier);

}  // namespace hashgrove
