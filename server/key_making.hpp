// What the jobs take from the library: tested back ends, and sealing.
#pragma once

#include "host/keys/ids.hpp"
#include "host/keys/recipient.hpp"
#include "server/jobs/job.hpp"
#include "server/jobs/key_sequence.hpp"

namespace hashgrove::server {

/// One for every tree kind and check level, on the back end that keygen would take. `cross` checks on a CPU.
std::vector<Engine> open_engines(const std::string& backend, unsigned threads);

/// The recipients of a whole key, or of each of its shares. `own` may be null.
std::vector<Recipients> copies_for(const std::vector<Recipient>& common,
                                   const std::vector<Recipient>& of_shares, const Recipient* own);

/// JobPlan::own_recipients_digest, of those fingerprints in order.
std::string digest_of_own_recipients(const std::vector<std::string>& fingerprints);

/// A stored request, taken apart. Throws a runtime_error unless it is the plan's.
struct DecodedRequest {
  DecodedRequest(const JobPlan& plan, const JobRequest& request);

  IdList ids;
  std::vector<Recipient> common;
  std::vector<Recipient> of_shares;
  std::vector<Recipient> own;
  std::vector<std::uint32_t> own_numbers;  // for each id, from 1, or 0 for none; empty if `own` is
};

/// Its records are KeyRecords in Protobuf's binary encoding.
Sealer make_sealer(const JobPlan& plan, const JobRequest& request);

}  // namespace hashgrove::server
