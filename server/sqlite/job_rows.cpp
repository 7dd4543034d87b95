#include "server/sqlite/job_rows.hpp"

#include <bit>
#include <format>

#include "hashgrove/limits.hpp"
#include "server/sqlite/schema.hpp"

namespace hashgrove::server {
namespace {

constexpr std::uint64_t most_keys_of_a_small_job = 256;
/// A small job's positions lie less than this far from its base.
constexpr std::int64_t reach = 512;
static_assert(1 + limits::recipients + limits::shares + most_keys_of_a_small_job < reach);

// From SQLite's file format, "B-tree Pages": a row of this many bytes, and any whole number of overflow pages
// more, keeps just that many in its leaf.
constexpr std::uint64_t bytes_in_the_leaf = (page_bytes - 12) * 32 / 255 - 23;
constexpr std::uint64_t bytes_in_an_overflow_page = page_bytes - 4;

bool is_small(const JobPlan& plan) {
  return plan.count <= most_keys_of_a_small_job && plan.bytes_for(plan.count) <= std::uint64_t{1} << 20;
}

std::uint64_t padding_for(std::uint64_t record_bytes) {
  // The header has its own size, and the types of the position, the padding and the record.
  const std::uint64_t header = 1 + 1 + 2 + (std::bit_width(12 + 2 * record_bytes) + 6) / 7;
  return bytes_in_the_leaf + bytes_in_an_overflow_page - 1 -
         (header + record_bytes - 1) % bytes_in_an_overflow_page;
}

}  // namespace

JobRows::JobRows(const Database& database, std::int64_t number)
    : database_(database),
      has_own_table_(database.integer("SELECT count(*) FROM pragma_table_info(?)", own_table_of(number)) > 0),
      table_(has_own_table_ ? own_table_of(number) : "small_jobs"),
      base_(has_own_table_ ? 0 : number * 2 * reach) {}

void JobRows::create(const Database& database, const Job& job, const JobRequest& request) {
  if (!is_small(job.plan))
    database.run("CREATE TABLE " + own_table_of(job.number) +
                 "(position INTEGER PRIMARY KEY, record BLOB NOT NULL)");
  const JobRows rows(database, job.number);
  Statement insert = rows.insertion();
  std::int64_t position = ids_position;
  rows.insert_at(job, position, request.ids, insert);
  for (const std::string& recipient : request.recipients) rows.insert_at(job, --position, recipient, insert);
}

// A page that a record does not fill may stay so.
std::uint64_t JobRows::disk_bytes(const JobPlan& plan, std::uint64_t keys) {
  constexpr std::uint64_t page_overhead = 64;
  constexpr std::uint64_t head_of_a_long_record = 640;
  const std::uint64_t row_bytes = plan.key_bytes + key_checksum_bytes;
  const std::uint64_t pages = row_bytes / (page_bytes - page_overhead) + 1;
  if (is_small(plan)) return keys * (pages * page_bytes + 2 * head_of_a_long_record);
  const std::uint64_t in_pages = pages * page_bytes + (pages > 1 ? head_of_a_long_record : page_overhead);
  return keys * std::min(in_pages, 2 * row_bytes + page_overhead);
}

Statement JobRows::insertion() const {
  return {database_,
          "INSERT INTO " + table_ + (has_own_table_ ? " VALUES (?1, ?3)" : " VALUES (?1, zeroblob(?2), ?3)")};
}

void JobRows::insert_at(const Job& job, std::int64_t position, const std::string& record,
                        Statement& insert) const {
  const std::string stored = with_checksum(job, position, record);
  insert.with(base_ + position, padding_for(stored.size()), Blob{stored}).next();
}

void JobRows::insert(const Job& job, std::uint64_t first, std::span<const std::string> records) const {
  Statement insert = insertion();
  for (const std::string& record : records)
    insert_at(job, static_cast<std::int64_t>(first++), record, insert);
}

std::string JobRows::where(const std::string& condition) const {
  const std::string rows = " FROM " + table_ + " WHERE " + condition;
  return has_own_table_
             ? rows
             : std::format("{} AND position > {} AND position < {}", rows, base_ - reach, base_ + reach);
}

JobRequest JobRows::request(const Job& job) const {
  Statement row =
      database_.query("SELECT position, record" + where("position < ?") + " ORDER BY position DESC", base_);
  JobRequest request;
  std::int64_t position = ids_position;
  for (; row.next(); --position) {
    std::optional<std::string> record = without_checksum(job, position, row.text(1));
    if (!record || row.integer(0) != base_ + position)
      throw std::runtime_error("the job's stored request is damaged");
    (position == ids_position ? request.ids : request.recipients.emplace_back()) = std::move(*record);
  }
  if (position == ids_position) throw std::runtime_error("the job's stored request is gone");
  return request;
}

std::vector<std::string> JobRows::records(const Job& job, std::uint64_t first, std::uint64_t end) const {
  Statement row(database_, "SELECT position, record FROM " + table_ + " WHERE position = ?");
  std::vector<std::string> page;
  for (auto position = static_cast<std::int64_t>(first); std::cmp_less(position, end); ++position) {
    const bool is_there = row.with(base_ + position).next() && row.integer(0) == base_ + position;
    page.push_back(is_there ? without_checksum(job, position, row.text(1)).value_or("") : "");
  }
  return page;
}

bool JobRows::has_keys_from(std::uint64_t index) const {
  return database_.integer("SELECT 1" + where("position >= ? + ?") + " LIMIT 1", base_, index) != 0;
}

void JobRows::remove_keys_from(std::uint64_t index) const {
  database_.run("DELETE" + where("position >= ? + ?"), base_, index);
}

bool JobRows::exist() const {
  return has_own_table_ || database_.integer("SELECT 1" + where("1") + " LIMIT 1") != 0;
}

void JobRows::erase_some(std::uint64_t bytes) const {
  bool rows_left = false;
  std::int64_t last = 0;
  {
    Statement row = database_.query("SELECT position, length(record)" + where("1") + " ORDER BY position");
    for (std::uint64_t seen = 0; (rows_left = row.next()) && seen < bytes;) {
      last = row.integer(0);
      seen += has_own_table_ ? row.count(1) : row.count(1) + page_bytes;
    }
  }
  if (rows_left || !has_own_table_) {
    database_.run("DELETE" + where("position <= ?"), last);
  } else {
    database_.run("DROP TABLE " + table_);
  }
}

}  // namespace hashgrove::server
