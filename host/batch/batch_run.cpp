#include "host/batch/batch_run.hpp"

#include "host/batch/cost.hpp"
#include "host/batch/history.hpp"
#include "host/keys/record.hpp"

namespace hashgrove {
namespace {

SurveyScope scope_of(Shard shard, const v1::Batch& batch) {
  SurveyScope scope{.needs_records = false, .can_fetch_again = !batch.request_id().empty()};
  if (shard.count > 1) scope.covers = std::bind_front(&Shard::has, shard);
  return scope;
}

}  // namespace

std::vector<std::uint32_t> unmade_parts(const Folder* folder, const BatchDescription& description,
                                        Shard shard) {
  if (folder != nullptr) require_claimable(*folder, description);
  const std::vector<bool> begun =
      folder != nullptr ? BatchStore::open(*folder, description)->parts_once_made() : std::vector<bool>();
  std::vector<std::uint32_t> unmade;
  for (std::uint32_t part = shard.index; part < description.parts.count(); part += shard.count) {
    if (begun.empty() || !begun[part]) unmade.push_back(part);
  }
  return unmade;
}

BatchRun::BatchRun(const Folder& folder, BatchRequest request, const SurveyVisitor& report, Shard shard)
    : folder_(folder), request_(std::move(request)), shard_(shard) {
  BatchDescription& description = request_.description;
  const Parts& parts = description.parts;
  require_claimable(folder, description);
  // Before the claim, so that the user can try a smaller batch in the same folder.
  if (!holds_batch(folder)) require_room(folder, request_, unmade_parts(nullptr, description, shard));
  description.batch = claim(folder, description);

  const std::unique_ptr<BatchStore> store = BatchStore::open(folder, description);
  const auto visit = [&](SurveyedKey key) {
    if (key.state == Condition::missing && key.index) {
      const std::uint32_t part = parts.part_of_index(*key.index);
      if (to_make_.empty() || to_make_.back() != part) to_make_.push_back(part);
      ++tally_.missing;
      return;
    }
    store->repair(key);
    if (key.index) ++(key.state == Condition::good ? tally_.earlier : tally_.unsound);
    if (report) report(key);
  };
  store->survey(visit, scope_of(shard, description.batch));
  std::ranges::sort(to_make_);
  line_up();
  if (!to_make_.empty()) require_room(folder, request_, to_make_);
}

void BatchRun::line_up() {
  undealt_.clear();
  for (std::uint32_t first = 0; undealt_.size() < description().sets.size(); first = undealt_.back().end) {
    const auto end = std::ranges::partition_point(to_make_, [&](std::uint32_t part) {
      return description().parts.set_number(part) <= undealt_.size();
    });
    undealt_.push_back({first, static_cast<std::uint32_t>(end - to_make_.begin())});
  }
}

bool BatchRun::lacked(std::uint32_t index) const {
  const Parts& parts = description().parts;
  return std::ranges::binary_search(to_make_, parts.part_of_index(index));
}

std::vector<std::uint64_t> BatchRun::keys_to_deal() const {
  std::vector<std::uint64_t> keys;
  for (const Parts::Range& stretch : undealt_) {
    keys.push_back(0);
    for (std::uint32_t i = stretch.first; i < stretch.end; ++i)
      keys.back() += description().parts.places(to_make_[i]).size();
  }
  return keys;
}

std::vector<std::uint32_t> BatchRun::deal(unsigned set_number, std::uint64_t keys) {
  Parts::Range& stretch = undealt_.at(set_number);
  std::vector<std::uint32_t> parts;
  for (std::uint64_t dealt = 0; dealt < keys && stretch.size() > 0; ++stretch.first) {
    parts.push_back(to_make_[stretch.first]);
    dealt += description().parts.places(parts.back()).size();
  }
  return parts;
}

void BatchRun::deal_again() {
  // A worker that failed may have linked a part or a record, and not what is derived from it.
  BatchRun fresh(folder_, request_, {}, shard_);
  to_make_ = std::move(fresh.to_make_);
  line_up();
  const std::uint64_t made = std::min(tally_.made, fresh.tally_.earlier);
  tally_ = fresh.tally_;
  tally_.made = made;
  tally_.earlier -= made;
}

void BatchRun::count(const Stored& stored) {
  tally_.made += stored.made;
  tally_.earlier += stored.earlier;
  tally_.missing -= stored.made + stored.earlier;
}

void BatchRun::make(const std::function<const Engine&(TreeKind)>& engine_for, MakingObserver observer) {
  observer.stored = [this, next = observer.stored](const Stored& stored) {
    count(stored);
    if (next) next(stored);
  };
  const std::vector<std::uint64_t> keys = keys_to_deal();
  for (unsigned set = 0; set < keys.size(); ++set) {
    if (keys[set] == 0) continue;
    make_parts(folder_, request_, set, engine_for(description().sets[set].kind),
               std::bind_front(&BatchRun::deal, this), keys[set], observer);
  }
  tidy();
}

void BatchRun::make(const Engine& engine, MakingObserver observer) {
  make([&](TreeKind /*kind*/) -> const Engine& { return engine; }, std::move(observer));
}

std::uint64_t BatchRun::made_in_all() const {
  return BatchStore::open(folder_, description())->keys_made_by_name();
}

void BatchRun::tidy() {
  if (tally_.missing > 0 || (shard_.count > 1 && made_in_all() < description().ids.size())) return;
  if (request_.sign) statement_problem_ = conclude_statement(folder_, description(), request_.sign);
  record_completion(folder_, description().batch);
  folder_.remove_staged_files();
  for (int share = 0; share < description().batch.shares_size(); ++share) {
    if (const std::string name = share_folder_name(share); folder_.has(name))
      Folder::open(folder_.path() / name).remove_staged_files();
  }
}

}  // namespace hashgrove
