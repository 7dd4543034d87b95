#include "host/batch/stated_batch.hpp"

#include <format>

#include "host/base/text.hpp"
#include "host/batch/description.hpp"

namespace hashgrove {

bool holds_stated_batch(const Path& folder) {
  std::error_code unknown;
  return is_regular_file(folder / statement_file_name(0), unknown) && holds_batch(Folder::open(folder));
}

std::string why_unstated(const v1::KeyRecord& record, const Path& file, const Path& evidence) {
  return std::format("the key {} in {} is not one that its maker signed for in {}", in_quotes(record.id()),
                     shown(file), shown(evidence));
}

StatedBatch::StatedBatch(const Path& folder) {
  try {
    if (!holds_stated_batch(folder)) return;
    const std::vector<Statements::Entry>& all = statements_.emplace(folder).all();
    std::uint64_t covered = 0;
    for (const Statements::Entry& entry : all) covered += entry.leaves.size();
    if (all.empty() || covered != all[0].statement.says.batch_count()) statements_.reset();
  } catch (const InputError&) {
    statements_.reset();
  }
}

std::string StatedBatch::contradiction(const v1::KeyRecord& record, const Path& file) {
  if (!statements_ || statements_->covering(stated_key(record)) != nullptr) return "";
  return why_unstated(record, file, statements_->all()[0].path);
}

}  // namespace hashgrove
