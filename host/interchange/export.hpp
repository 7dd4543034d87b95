// Handing a private key over to another signer.
#pragma once

#include "host/interchange/formats.hpp"
#include "host/ledger/ledger.hpp"
#include "host/ledger/stored_key.hpp"

namespace hashgrove {

struct ExportOrder {
  const Format& format;
  Path out;
  Path ledger;
  bool der = false;     // in place of PEM
  bool again = false;   // it was exported before, and that copy has never signed
  bool unused = false;  // no copy has ever signed; a key that the ledger does not have needs this
};

struct Exported {
  std::uint64_t next_index;
  Path cache_file;  // empty if the format has none
};

/// Writes the key unencrypted, with mode 0600, and never over another file. A stateful key is closed in the
/// ledger first, whether or not it was active. What the target would misuse is an InputError, and changes
/// nothing. A key that was only sampled is first rebuilt, and a wrong one is a MismatchError.
Exported export_private_key(const StoredKey& key, const Opener& opener, const ExportOrder& order,
                            SigningBackends& backends, const Events& events = {});

}  // namespace hashgrove
