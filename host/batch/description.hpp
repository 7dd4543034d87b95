// batch.json and ids.txt: the request that a folder answers.
#pragma once

#include "hashgrove/v1/batch.pb.h"
#include "host/batch/ids.hpp"
#include "host/keygen/owners.hpp"
#include "host/storage/files.hpp"

namespace hashgrove {

struct BatchDescription {
  v1::Batch batch;
  IdList ids;
};

BatchDescription describe_batch(const ParameterSet& set, IdList ids, const Owners& owners);

bool holds_batch(const Folder& folder);

/// Throws an InputError if the folder holds no batch, or a damaged description.
BatchDescription read_description(const Folder& folder);

/// Throws an InputError, which names the difference, if the folder holds another batch or keys of none.
/// It writes nothing.
void require_claimable(const Folder& folder, const BatchDescription& wanted);

/// Makes the folder this batch's, unless another process has just made it another's. Returns its
/// batch.json, whose request id is that of the first claim.
v1::Batch claim(const Folder& folder, const BatchDescription& wanted);

/// Undoes the claim of a folder in which no key has been made, and none will be.
void release(const Folder& folder);

}  // namespace hashgrove
