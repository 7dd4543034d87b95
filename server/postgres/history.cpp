#include "server/postgres/history.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <format>
#include <sstream>

#include "hashgrove/limits.hpp"
#include "host/base/openssl.hpp"
#include "host/base/text.hpp"
#include "host/base/version.hpp"
#include "server/postgres/layout.hpp"

namespace hashgrove::server {
namespace {

// A dump that is restored, and a copy of the database, give its tables other numbers.
std::string tables_now() {
  return "(SELECT oid FROM pg_database WHERE datname = current_database()) || '/' || 'epochs'::regclass::oid";
}

std::string incarnation_now() {
  return "extract(epoch FROM pg_postmaster_start_time()) || '/' || " + tables_now();
}

std::string changes_now() { return "(SELECT coalesce(sum(changes), 0) FROM tenants)"; }

std::string last_epoch() {
  return "SELECT began, incarnation = " + incarnation_now() + ", " + changes_now() +
         ", id, oldest_format, doubt, loss_is_certain, cardinality(awaited), place, timeline "
         "FROM hashgrove, (SELECT * FROM epochs ORDER BY began DESC LIMIT 1) AS last";
}

/// Among an epoch's awaited servers, it stands for any that has a mark.
constexpr const char* any_server = "any";

struct Epoch {
  explicit Epoch(const Row& row)
      : began(row.integer(0)),
        goes_on(row.flag(1)),
        changes(row.count(2)),
        database_id(row.text(3)),
        oldest_format(row.count(4)),
        doubt(row.text(5).empty() ? std::nullopt : std::optional<Doubt>({row.text(5), row.flag(6)})),
        awaited(row.count(7)),
        place(row.text(8)),
        timeline(row.text(9)) {}

  std::int64_t began;
  bool goes_on;
  std::uint64_t changes;  // so far
  std::string database_id;
  std::uint64_t oldest_format;
  std::optional<Doubt> doubt;
  std::uint64_t awaited;
  std::string place;
  std::string timeline;
};

void begin_examining(Connection& connection) {
  connection.script(std::format(
      "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '5s'; "
      "SET LOCAL lock_timeout = '3s'; SET LOCAL synchronous_commit = on; {}",
      take_turn_at_history));
}

/// It inherits the doubt and the awaited servers, unless it `is_trusted`.
Epoch begin_epoch(Connection& connection, bool is_trusted = false, bool is_recovery = false) {
  connection.query(
      "WITH last AS (SELECT * FROM epochs ORDER BY began DESC LIMIT 1) "
      "INSERT INTO epochs(began, incarnation, place, timeline, changes_before, is_recovery, awaited, doubt, "
      "loss_is_certain) SELECT greatest((extract(epoch FROM clock_timestamp()) * 1e6)::bigint, (SELECT began "
      "+ 1 FROM last)), " +
          incarnation_now() + ", (SELECT system_identifier FROM pg_control_system()) || '/' || " +
          tables_now() + ", left(pg_walfile_name(pg_current_wal_lsn()), 8), " + changes_now() +
          ", $2, coalesce((SELECT awaited FROM last WHERE NOT $1), '{}'), "
          "coalesce((SELECT doubt FROM last WHERE NOT $1), ''), "
          "coalesce((SELECT loss_is_certain FROM last WHERE NOT $1), false)",
      {is_trusted, is_recovery});
  const Epoch epoch(connection.query(last_epoch()).first());
  // The sequence may have gone back too, and a paused worker may still hold any earlier fence.
  connection.query("SELECT setval('fences', greatest(nextval('fences'), $1))", {epoch.began});
  return epoch;
}

void record_doubt(Connection& connection, const Doubt& doubt) {
  connection.query(
      "UPDATE epochs SET doubt = $1, loss_is_certain = $2 WHERE began = (SELECT max(began) FROM epochs) "
      "AND (doubt = '' OR ($2 AND NOT loss_is_certain))",
      {doubt.cause, doubt.loss_is_certain});
}

/// For when other servers went on with the database before one came that knew of its loss.
void warn_of_keys_made_after(Connection& connection, std::int64_t epoch) {
  connection.query(
      "UPDATE jobs SET revision = revision + 1, warning = 'keys of this job were made after the database had "
      "gone back, "
      "and before that was noticed, so its ids may have had other keys already; find out before you use "
      "them' "
      "FROM (SELECT began, changes_before FROM epochs WHERE began > $1 ORDER BY began LIMIT 1) AS next "
      "WHERE changes_before < " +
          changes_now() + " AND made > 0 AND warning = '' AND (state < 2 OR end_time >= began / 1000)",
      {epoch});
}

/// Begins a new epoch if the last one is over.
Epoch current_epoch(Connection& connection) {
  const Result rows = connection.query(last_epoch());
  if (rows.empty()) return begin_epoch(connection);
  Epoch last(rows.first());
  if (last.goes_on) return last;

  Epoch epoch = begin_epoch(connection);
  if (epoch.place != last.place) {
    record_doubt(connection, {"it was restored from a dump, copied, or moved to another cluster"});
  } else if (epoch.timeline != last.timeline) {
    const Result awaited = connection.query(
        "UPDATE epochs SET awaited = ARRAY(SELECT unnest(awaited) UNION "
        "SELECT id FROM servers WHERE expires > (SELECT max(seen) FROM servers)) "
        "WHERE began = $1 RETURNING cardinality(awaited)",
        {epoch.began});
    if (awaited.first().count(0) == 0)
      record_doubt(connection,
                   {"it has failed over or was restored, and no server was running that could vouch for it"});
  } else {
    connection.query("UPDATE epochs SET awaited = array_remove(awaited, $2) || $2::text WHERE began = $1",
                     {epoch.began, any_server});
  }
  return epoch;
}

}  // namespace

History::History(const std::optional<Path>& folder, std::size_t format)
    : format_(format), server_id_(to_hex(public_random(16))) {
  if (!folder) return;
  path_ = *folder / mark_file;
  if (!name_is_taken(path_))
    std::ignore = Folder::open(*folder).publish(mark_file, as_bytes(line_of({})), private_file_mode);
  const std::string line(as_text(read_file(path_, limits::key_file_bytes)));
  std::uint32_t its_format = 0;
  std::istringstream(line) >> its_format >> server_id_ >> mark_.epoch >> mark_.changes >> mark_.database_id;
  if (mark_.epoch == 0) mark_.database_id.clear();
  if (line != line_of(mark_)) {
    throw InputError(
        shown(path_) +
        " is damaged, or is of a newer hashgrove. If the database has not been restored or failed over since "
        "this server last ran, remove the file");
  }
  if (file_.emplace(open(path_.c_str(), O_WRONLY | O_CLOEXEC)).get() < 0)
    throw_file_error(errno, "write", path_);
}

// Always of one length, since it is written in place.
std::string History::line_of(const Mark& mark) const {
  const std::string fields = std::format("{} {} {:020} {:020} {:->32}", commit_mark_format, server_id_,
                                         mark.epoch, mark.changes, mark.database_id);
  return fields + " " + to_hex(sha256(as_bytes(fields))) + "\n";
}

std::string History::server_id() const {
  const std::scoped_lock lock(mutex_);
  return server_id_;
}

void History::take_new_id() {
  const std::scoped_lock lock(mutex_);
  server_id_ = to_hex(public_random(16));
  is_durable_ = false;
}

History::Mark History::mark() const {
  const std::scoped_lock lock(mutex_);
  return mark_;
}

void History::raise_to(const Mark& seen, Raising raising) {
  const std::scoped_lock lock(mutex_);
  if (seen.database_id != mark_.database_id ||
      std::pair(seen.epoch, seen.changes) > std::pair(mark_.epoch, mark_.changes)) {
    mark_ = seen;
    is_durable_ = false;
  }
  if (!file_ || is_durable_ || raising != Raising::durably) return;
  const std::string line = line_of(mark_);
  if (pwrite(file_->get(), line.data(), line.size(), 0) != std::ssize(line) || fdatasync(file_->get()) != 0)
    throw MachineError("cannot write " + shown(path_) + ": " + std::generic_category().message(errno));
  is_durable_ = true;
}

bool History::holds_after(Connection& connection, const std::string& script, Raising raising) {
  // Before the question, since the answer may be older than a mark that another thread raises meanwhile.
  const Mark before = mark();
  const Epoch epoch(connection.script(script + "; " + last_epoch()).first());
  const bool holds = epoch.goes_on && epoch.database_id == before.database_id &&
                     epoch.began == before.epoch && epoch.changes >= before.changes && !epoch.doubt &&
                     epoch.awaited == 0 && epoch.oldest_format <= format_;
  if (holds && raising != Raising::none) raise_to({epoch.database_id, epoch.began, epoch.changes}, raising);
  return holds;
}

std::optional<std::string> History::loss_since(const Mark& mark, Connection& connection) {
  const Result rows = connection.query(
      "SELECT EXISTS(SELECT FROM epochs WHERE began = $1), "
      "coalesce((SELECT changes_before FROM epochs WHERE began > $1 ORDER BY began LIMIT 1), " +
          changes_now() + ")",
      {mark.epoch});
  if (!rows.first().flag(0)) return "it is older than the last start of PostgreSQL that a server has seen";
  const std::uint64_t changes = rows.first().count(1);
  if (changes >= mark.changes) return std::nullopt;
  return std::format(
      "it has {} of the {} that a server has seen, so it was restored, or has failed over to a standby that "
      "lagged",
      changes, counted(mark.changes, "change"));
}

StoreCondition History::examine(Connection& connection) {
  const Mark before = mark();
  begin_examining(connection);
  const Epoch epoch = current_epoch(connection);
  const bool has_mark =
      before.epoch != 0 &&
      connection.query("SELECT FROM epochs WHERE is_recovery AND began > $1", {before.epoch}).empty();
  StoreCondition condition;
  belongs_elsewhere_ = has_mark && before.database_id != epoch.database_id;
  if (belongs_elsewhere_) {
    // A server that is pointed at the wrong database must not stop those that belong there.
    condition.doubt = {
        "it is not the one that this server used before. If that is intended, give the server a new data "
        "folder"};
    if (epoch.changes == 0) record_doubt(connection, {"it is empty, and a server has used another before"});
  } else if (const std::optional<std::string> loss =
                 has_mark ? loss_since(before, connection) : std::nullopt) {
    record_doubt(connection, {*loss, /*loss_is_certain=*/true});
    if (!epoch.doubt || !epoch.doubt->loss_is_certain) warn_of_keys_made_after(connection, before.epoch);
  } else if (before.epoch != 0) {
    connection.query(
        "UPDATE epochs SET awaited = array_remove(array_remove(awaited, $2), $3) WHERE began = $1 AND "
        "awaited && ARRAY[$2, $3]",
        {epoch.began, server_id(), any_server});
  }
  const Epoch verdict(connection.query(last_epoch()).first());
  const Result awaited = connection.query(
      "SELECT string_agg(name, ', ' ORDER BY name) FROM servers, epochs WHERE began = $1 AND id = "
      "ANY(awaited)",
      {epoch.began});
  connection.script("COMMIT");

  if (!condition.doubt) condition.doubt = verdict.doubt;
  if (condition.doubt) {
    condition.doubt->cause = "the database cannot be trusted: " + condition.doubt->cause;
    return condition;
  }
  // A newcomer that got a mark now would vouch with it.
  if (before.epoch != 0 || verdict.awaited == 0)
    raise_to({verdict.database_id, verdict.began, verdict.changes}, Raising::durably);
  if (verdict.oldest_format > format_) {
    condition.outage =
        "the database has moved to a format that needs a newer hashgrove than " + program_version();
  } else if (verdict.awaited > 0 && awaited.first().is_null(0)) {
    condition.outage =
        "PostgreSQL has restarted, and waits for any server that used the database before to confirm that it "
        "lost nothing. "
        "If none of their data folders is left, run 'hashgrove database recover'";
  } else if (verdict.awaited > 0) {
    condition.outage =
        "the database has failed over, and waits for these servers to confirm that it lost nothing: " +
        printable(awaited.first().text(0)) + ". Start them again, or run 'hashgrove database recover'";
  }
  return condition;
}

void History::start_anew(Connection& connection, bool forget_marks) {
  begin_examining(connection);
  begin_epoch(connection, /*is_trusted=*/true, forget_marks);
  connection.script("COMMIT");
}

}  // namespace hashgrove::server
