// Writing keys again for other recipients. The originals stay as they are, so nothing is revoked.
#pragma once

#include "host/keygen/owners.hpp"
#include "host/reseal/source.hpp"
#include "host/sealing/identity.hpp"

namespace hashgrove {

/// The same key, range and origin in new envelopes. A record in shares needs as many `owners`, and an
/// identity that opens every share. An InputError says what is wrong with "it".
v1::KeyRecord reseal_record(const v1::KeyRecord& record, const Identity& identity, const Owners& owners);

/// Throws an InputError if `to` is the source itself, or holds a batch that reseal could not add these keys
/// to. It writes nothing, and needs no secret.
void require_resealable_into(const ResealSource& source, const Path& to);

/// A batch becomes a batch again, laid out alike, which `reseal` owns, so that `keygen` can never fill its
/// gaps with second keys. Each key's markers go with it. No file is replaced: `earlier` counts the keys that
/// were there already, and another key in the way ends it with an InputError.
Stored reseal(const ResealSource& source, const Identity& identity, const Owners& owners, const Path& to,
              const CopyObserver& observer = {});

}  // namespace hashgrove
