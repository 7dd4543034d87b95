#include "server/postgres/membership.hpp"

#include <format>

#include "host/base/openssl.hpp"
#include "host/base/text.hpp"
#include "host/base/version.hpp"

namespace hashgrove::server {
namespace {

using namespace std::chrono_literals;

/// After this, the database counts as away.
constexpr std::chrono::seconds patience_of_the_heartbeat = 4s;

}  // namespace

Membership::Membership(DatabaseUrl url, MemberOptions options)
    : url_(std::move(url)),
      options_(std::move(options)),
      history_(options_.folder, options_.layout.size()),
      process_(to_hex(public_random(8))),
      pool_(url_),
      makes_keys_(options_.makes_keys) {
  lay_out(*pool_.borrow(), options_.layout, options_.may_create);
  examine(*pool_.borrow());
  beat();
  heartbeat_ = std::jthread(std::bind_front(&Membership::keep_beating, this));
}

Membership::~Membership() {
  heartbeat_.request_stop();
  heartbeat_.join();
  try {
    // Only with its mark compared, since a server that has left is not waited for.
    if (heartbeat_connection_ && history_.holds_after(*heartbeat_connection_, "", History::Raising::durably))
      heartbeat_connection_->query("DELETE FROM servers WHERE id = $1", {history_.server_id()});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): its row runs out
  }
}

StoreCondition Membership::condition() const {
  const std::scoped_lock lock(mutex_);
  return condition_;
}

Time Membership::now() const {
  const std::scoped_lock lock(mutex_);
  return Time(std::chrono::floor<std::chrono::milliseconds>(Clock::now().time_since_epoch() + clock_ahead_));
}

std::map<std::string, Usage> Membership::recent_usage() const {
  const std::scoped_lock lock(mutex_);
  return usage_;
}

bool Membership::may_take_over() const {
  const std::scoped_lock lock(mutex_);
  return steady_since_ && Clock::now() - *steady_since_ >= options_.term;
}

Pool::Loan Membership::begin() {
  // Short, since others wait for its locks. Weaker settings of synchronous_commit could lose a key that was
  // sent.
  const std::string opening = std::format(
      "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = {}; "
      "SET LOCAL lock_timeout = '5s'; "
      "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') <> "
      "'remote_apply'",
      std::min<std::chrono::milliseconds>(options_.term, 3s).count());
  Pool::Loan connection = pool_.borrow();
  if (history_.holds_after(*connection, opening, History::Raising::none) || is_being_repaired_)
    return connection;
  connection->roll_back();
  examine(*connection);
  if (history_.holds_after(*connection, opening, History::Raising::none)) return connection;
  const StoreCondition why = condition();
  if (why.doubt) throw MachineError(why.doubt->cause);
  throw MachineError(why.outage.empty() ? "the database has just restarted" : why.outage);
}

void Membership::commit(Connection& connection, History::Raising raising) {
  if (!history_.holds_after(connection, "COMMIT", raising) && !is_being_repaired_)
    throw MachineError("the database has restarted, or has fallen into doubt, during a commit");
}

void Membership::witness(Connection& connection) {
  if (history_.holds_after(connection, "", History::Raising::durably)) return;
  // A former primary that has come back may hold keys that its successor has made again.
  const std::string start = connection.query("SELECT pg_postmaster_start_time()").first().text(0);
  if (const std::scoped_lock lock(mutex_); start != start_of_primary_)
    connection.close_after("it has just restarted, or two of its hosts are primaries");
  examine(connection);
}

void Membership::recover(const std::function<void()>& repairs) {
  is_being_repaired_ = true;
  if (repairs) repairs();
  is_being_repaired_ = false;
  const Pool::Loan connection = pool_.borrow();
  History::start_anew(*connection, /*forget_marks=*/repairs != nullptr);
  examine(*connection);
}

void Membership::examine(Connection& connection) {
  const StoreCondition found = history_.examine(connection);
  const std::scoped_lock lock(mutex_);
  condition_ = {found.doubt, found.outage, condition_.other_workers};
  steady_since_.reset();
}

void Membership::keep_beating(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  const auto interval = std::min<std::chrono::milliseconds>(options_.term / 4, 500ms);
  while (!never.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
    try {
      beat();
      pool_.set_outage("");
    } catch (const std::exception& error) {
      heartbeat_connection_.reset();
      pool_.set_outage(error.what());
      const std::scoped_lock changing(mutex_);
      condition_.outage = error.what();
      steady_since_.reset();
    }
  }
}

// This commit waits for a synchronous standby like any other, so the loss of that shows as an outage. The
// last one may still be waiting so, with the row locked. Without a limit, each beat would leave a session
// behind.
void Membership::renew_listing(Connection& connection, bool is_trusted) {
  connection.script(
      "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '2s'; SET LOCAL "
      "idle_in_transaction_session_timeout = '3s'");
  const auto renew = [&] {
    return !connection
                .query(
                    "WITH forgotten AS (DELETE FROM servers WHERE id IN (SELECT id FROM servers WHERE id <> "
                    "$1 AND $6 AND "
                    "expires < now() - interval '1 day' FOR UPDATE SKIP LOCKED)) "
                    "INSERT INTO servers(id, name, version, makes_keys, takes_calls, process, seen, expires) "
                    "VALUES ($1, $2, $3, $4, $7, $8, now(), now() + $5 * interval '1 ms') ON CONFLICT (id) "
                    "DO UPDATE SET "
                    "name = $2, version = $3, makes_keys = $4, takes_calls = $7, process = $8, seen = now(), "
                    "expires = excluded.expires WHERE servers.process = $8 OR NOT $9 RETURNING 1",
                    {history_.server_id(), options_.name, program_version(), makes_keys_.load(),
                     options_.term.count(), is_trusted, options_.takes_calls, process_,
                     is_listed_ && is_trusted})
                .empty();
  };
  // A server has started on a clone of this one's folder, and must not vouch for both.
  while (!renew()) history_.take_new_id();
  try {
    connection.script("COMMIT");
  } catch (const MachineError& error) {
    throw MachineError(std::string(error.what()) + ". Its synchronous standby may be away");
  }
  is_listed_ = true;
}

void Membership::beat() {
  if (!heartbeat_connection_ || !heartbeat_connection_->is_idle())
    heartbeat_connection_.emplace(url_, patience_of_the_heartbeat);
  Connection& connection = *heartbeat_connection_;
  const bool holds = history_.holds_after(connection, "", History::Raising::durably);
  if (!holds) examine(connection);
  if (options_.folder && !history_.belongs_elsewhere()) renew_listing(connection, holds);
  std::map<std::string, Usage> usage;
  for (const Row& row :
       connection.query("SELECT name, jobs, unfinished_jobs, pending_work, stored_bytes FROM tenants"))
    usage[row.text(0)] = {row.count(1), row.count(2), row.count(3), row.count(4)};
  const Result others = connection.query(
      "SELECT count(*), (extract(epoch FROM clock_timestamp()) * 1e6)::bigint, pg_postmaster_start_time() "
      "FROM servers "
      "WHERE makes_keys AND expires > now() AND id <> $1",
      {history_.server_id()});

  const std::scoped_lock lock(mutex_);
  if (holds) condition_ = {};
  if (holds && !steady_since_) steady_since_ = Clock::now();
  condition_.other_workers = static_cast<unsigned>(others.first().count(0));
  clock_ahead_ = std::chrono::microseconds(others.first().integer(1)) - Clock::now().time_since_epoch();
  start_of_primary_ = others.first().text(2);
  usage_ = std::move(usage);
}

}  // namespace hashgrove::server
