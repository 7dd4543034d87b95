// The tables of a PostgreSQL database, and how they move from one format to the next.
//
// Servers of two neighbouring versions share a database during an upgrade. So a step may only add what the
// version before it can ignore, and each statement names its columns. A job that needs more than that version
// knows has a higher `format`, and its workers leave the job alone.
#pragma once

#include "server/postgres/connection.hpp"

namespace hashgrove::server {

/// The step to a format from the one before it. A step that has been released never changes.
struct LayoutStep {
  std::string script;
  int oldest_format;  // of the servers that can go on using the database after it
};

/// The first lays out an empty database, so their number is the format of this version.
const std::vector<LayoutStep>& layout_steps();

/// A statement that makes the transaction wait for any other that lays out or examines the database.
inline constexpr const char* take_turn_at_history = "SELECT pg_advisory_xact_lock(1212642934)";  // "HGrv"

/// Takes the steps that the database has not had. It is an InputError, and nothing is changed, if the
/// database is too new, could lose commits, or is empty and not `may_create`.
void lay_out(Connection& connection, std::span<const LayoutStep> steps, bool may_create);

}  // namespace hashgrove::server
