#include "api/guard.hpp"
#include "hashgrove/batch.hpp"
#include "host/batch/stated_batch.hpp"
#include "host/batch/store.hpp"
#include "host/keys/record.hpp"

namespace hashgrove::api {

Listing list_keys(const Path& folder, const Events& events) {
  return guarded([&, events = shielded(events)] {
    const Folder opened = Folder::open(folder);
    const BatchDescription description = read_description(opened);
    for (const ParameterSet& set : description.sets) note_if_draft(set, events);
    Listing listing{description.ids.size()};
    StatedBatch stated(folder);
    BatchStore::open(opened, description)->survey([&](const SurveyedKey& key) {
      end_if_stopped(events.should_stop);
      if (key.state != Condition::good) {
        ++listing.problems;
        events.report(key.finding());
      }
      if (!key.record) return;
      if (const std::string cause = stated.contradiction(*key.record, folder); !cause.empty()) {
        ++listing.problems;
        events.report({key.id, Condition::not_in_statement, cause});
        return;
      }
      ++listing.listed;
      if (events.on_key) events.on_key(info_of(*key.record));
    });
    return listing;
  });
}

bool for_each_key(const Path& folder, const std::function<void(const KeyInfo&)>& visit) {
  return list_keys(folder, {.on_key = visit}).problems == 0;
}

std::uint64_t list_missing(const Path& folder, const Events& events) {
  return guarded([&, events = shielded(events)] {
    const Folder opened = Folder::open(folder);
    const BatchDescription description = read_description(opened);
    std::uint64_t missing = 0;
    const auto visit = [&](const SurveyedKey& key) {
      end_if_stopped(events.should_stop);
      if (key.state != Condition::missing || !key.index) return;
      ++missing;
      events.report({key.id, key.state, key.problem, description.set_of(*key.index).name});
    };
    BatchStore::open(opened, description)->survey(visit, {.needs_records = false});
    if (missing > 0 && description.batch.command() == "keygen")
      events.warn(
          "Finish this batch, or make these keys in another, but not both: they would get two keys each.");
    return missing;
  });
}

}  // namespace hashgrove::api
