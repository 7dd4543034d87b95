#include "server/postgres/layout.hpp"

#include <format>
#include <utility>

#include "hashgrove/errors.hpp"
#include "host/base/openssl.hpp"
#include "host/base/text.hpp"
#include "host/base/version.hpp"

namespace hashgrove::server {

const std::vector<LayoutStep>& layout_steps() {
  // Times of jobs are in milliseconds since 1970, and those of epochs in microseconds.
  static const std::vector<LayoutStep> steps = {{R"(
    CREATE TABLE hashgrove(id text NOT NULL, format integer NOT NULL, oldest_format integer NOT NULL);
    CREATE TABLE epochs(
      began bigint PRIMARY KEY, incarnation text NOT NULL, place text NOT NULL, timeline text NOT NULL,
      changes_before bigint NOT NULL, is_recovery boolean NOT NULL, awaited text[] NOT NULL,
      doubt text NOT NULL, loss_is_certain boolean NOT NULL);
    CREATE TABLE servers(
      id text PRIMARY KEY, name text NOT NULL, version text NOT NULL, makes_keys boolean NOT NULL,
      takes_calls boolean NOT NULL, process text NOT NULL, seen timestamptz NOT NULL, expires timestamptz NOT NULL)
      WITH (fillfactor = 20);
    CREATE TABLE tenants(
      name text PRIMARY KEY, jobs bigint NOT NULL DEFAULT 0, unfinished_jobs bigint NOT NULL DEFAULT 0,
      pending_work bigint NOT NULL DEFAULT 0, stored_bytes bigint NOT NULL DEFAULT 0,
      work_had double precision NOT NULL DEFAULT 0, changes bigint NOT NULL DEFAULT 0) WITH (fillfactor = 20);

    CREATE SEQUENCE job_numbers;
    CREATE TABLE jobs(
      number bigint PRIMARY KEY, id text NOT NULL UNIQUE, tenant text NOT NULL, request_id text NOT NULL,
      format integer NOT NULL, params text NOT NULL, check_level text NOT NULL, count bigint NOT NULL,
      named_ids boolean NOT NULL, fingerprints text NOT NULL, shares text NOT NULL,
      own_recipients_digest text NOT NULL, cache_level integer, sealing_work bigint NOT NULL,
      work bigint NOT NULL, key_bytes bigint NOT NULL, request_bytes bigint NOT NULL, digest text NOT NULL,
      retention bigint, is_transient boolean NOT NULL, create_time bigint NOT NULL,
      state integer NOT NULL DEFAULT 0, made bigint NOT NULL DEFAULT 0, leaves bigint NOT NULL DEFAULT 0,
      error text NOT NULL DEFAULT '', warning text NOT NULL DEFAULT '', end_time bigint NOT NULL DEFAULT 0,
      expire_time bigint NOT NULL DEFAULT 0, revision bigint NOT NULL DEFAULT 0,
      makers text[] NOT NULL DEFAULT '{}') WITH (fillfactor = 70);
    CREATE UNIQUE INDEX jobs_by_request ON jobs(tenant, request_id) WHERE request_id <> '';
    CREATE INDEX jobs_by_tenant ON jobs(tenant, number);
    CREATE INDEX jobs_by_age ON jobs(tenant, number) WHERE state < 2;
    CREATE INDEX jobs_by_size ON jobs(tenant, work, number) WHERE state < 2;
    CREATE INDEX jobs_by_expiry ON jobs(expire_time) WHERE state >= 2;

    CREATE SEQUENCE fences;
    CREATE TABLE slices(
      job bigint, end_index bigint, next_index bigint NOT NULL, fence bigint, expires timestamptz,
      leaves bigint NOT NULL DEFAULT 0, PRIMARY KEY(job, end_index), CHECK(next_index <= end_index))
      WITH (fillfactor = 50);
    CREATE TABLE records(job bigint, position integer, record bytea NOT NULL, PRIMARY KEY(job, position))
      WITH (toast_tuple_target = 8160);
    ALTER TABLE records ALTER COLUMN record SET STORAGE EXTERNAL;

    CREATE TABLE tombstones(
      number bigint PRIMARY KEY, id text NOT NULL UNIQUE, tenant text NOT NULL, request_id text NOT NULL,
      fate integer NOT NULL, time bigint NOT NULL, erased boolean NOT NULL);
    CREATE UNIQUE INDEX tombstones_by_request ON tombstones(tenant, request_id) WHERE request_id <> '';
    CREATE INDEX tombstones_to_erase ON tombstones(number) WHERE NOT erased)",
                                                 1}};
  return steps;
}

void lay_out(Connection& connection, std::span<const LayoutStep> steps, bool may_create) {
  // A step that waits for a table makes every running server wait behind it.
  connection.script(std::format(
      "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '5s'; "
      "SET LOCAL lock_timeout = '20s'; {}; SET LOCAL lock_timeout = '3s'",
      take_turn_at_history));
  const Result facts = connection.query(
      "SELECT current_setting('fsync'), current_setting('server_encoding'), "
      "current_setting('server_version_num'), EXISTS(SELECT FROM pg_class WHERE relname = 'hashgrove' AND "
      "pg_table_is_visible(oid))");
  const Row& fact = facts.first();
  const auto refuse = [](const std::string& cause) { throw InputError("cannot use the database: " + cause); };
  if (fact.text(0) != "on") refuse("it runs with fsync = off, so it could lose keys that were sent");
  if (fact.text(1) != "UTF8") refuse("its encoding is " + printable(fact.text(1)) + ", and must be UTF8");
  if (fact.integer(2) < 140000) refuse("PostgreSQL 14 or later is needed");
  if (!fact.flag(3) && !may_create) refuse("no hashgrove server has used it");

  std::size_t format = 0;
  if (fact.flag(3)) {
    const Result formats = connection.query("SELECT format, oldest_format FROM hashgrove");
    format = formats.first().count(0);
    if (formats.first().count(1) > steps.size()) {
      refuse(std::format(
          "it needs a server of format {} or later, and {} is of format {}; use a newer hashgrove",
          formats.first().count(1), program_version(), steps.size()));
    }
  }
  for (; format < steps.size(); ++format) {
    connection.script(steps[format].script);
    if (format == 0) connection.query("INSERT INTO hashgrove VALUES ($1, 0, 0)", {to_hex(public_random(16))});
    connection.query("UPDATE hashgrove SET format = $1, oldest_format = $2",
                     {format + 1, steps[format].oldest_format});
  }
  connection.script("COMMIT");
}

}  // namespace hashgrove::server
