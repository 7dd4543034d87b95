// How a batch gets its statement, whatever kills, shards and races its making goes through.
//
// Anyone who can write in the folder between two runs can put a key of their own there. So a run must never
// sign for what it finds. Instead, just before it publishes some keys, it signs a *voucher* for them and
// stores that. The run that completes the batch makes the statement from vouchers alone, and then removes
// them. A part can have several vouchers, from runs that were killed or lost a race, and its files then show
// which of them counts.
#pragma once

#include "host/batch/description.hpp"
#include "host/statement/statement.hpp"

namespace hashgrove {

struct VouchedParts {
  std::vector<std::uint32_t> parts;
  std::vector<std::string> marks;  // for each part; see BatchStore::has_published
  StatedKeys keys;
};

/// It is durable when this returns.
void leave_voucher(const Folder& folder, const BatchDescription& description, const VouchedParts& vouched,
                   const SignContent& sign);

/// For a batch with a maker, once all of its keys have been made. It does nothing more if the statement is
/// there. `heading` has any origins. Returns why the batch has no sound statement, or an empty string.
std::string conclude_statement(const Folder& folder, const BatchDescription& description,
                               const SignContent& sign, v1::Statement heading = {});

}  // namespace hashgrove
