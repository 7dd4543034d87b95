#include "host/ledger/journal.hpp"

#include <format>

#include "host/base/machine.hpp"
#include "host/base/openssl.hpp"
#include "host/base/text.hpp"

namespace hashgrove {
namespace {

constexpr const char* history_columns =
    "number, time, user, event, id, public_key, first_index, key_index, next_index, digest, link";

std::string link_of(const std::string& previous, const HistoryEntry& entry) {
  Sha256Hasher hasher;
  hasher.add_field(previous).add_field(entry.number).add_field(entry.time).add_field(entry.user);
  hasher.add_field(entry.event).add_field(entry.id).add_field(to_hex(entry.public_key));
  hasher.add_field(entry.first_index)
      .add_field(entry.index)
      .add_field(entry.next_index)
      .add_field(entry.digest);
  return to_hex(hasher.finish());
}

struct RangeState {
  std::string id;
  std::uint64_t next_index;
};

/// By public key and first index.
using RangeStates = std::map<std::pair<std::string, std::uint64_t>, RangeState>;

/// What the other tables said at one moment.
struct LedgerSnapshot {
  explicit LedgerSnapshot(const Database& ledger) {
    ledger.run("BEGIN");
    if (Statement row = ledger.query("SELECT history_entries, history_head FROM ledger"); row.next()) {
      entries = row.count(0);
      head = row.text(1);
    }
    last_number = ledger.integer("SELECT max(number) FROM history");
    for (Statement row = ledger.query("SELECT public_key, first_index, id, next_index FROM ranges");
         row.next();)
      ranges[{row.text(0), row.count(1)}] = {row.text(2), row.count(3)};
    ledger.run("COMMIT");
  }

  std::uint64_t entries = 0;
  std::string head;
  std::int64_t last_number = 0;
  RangeStates ranges;
};

std::vector<HistoryEntry> history_page(const Database& ledger, std::int64_t after, std::int64_t last) {
  std::vector<HistoryEntry> page;
  for (Statement row = ledger.query(
           std::format("SELECT {} FROM history WHERE number > ? AND number <= ? ORDER BY number LIMIT 1000",
                       history_columns),
           after, last);
       row.next();) {
    page.push_back({row.count(0), row.text(1), row.text(2), row.text(3), row.text(4),
                    to_bytes(as_bytes(row.text(5))), row.count(6), row.count(7), row.count(8), row.text(9),
                    row.text(10)});
  }
  return page;
}

void compare_with_ranges(const RangeStates& in_ledger, RangeStates in_history, ChainVerdict& verdict) {
  for (const auto& [range, state] : in_ledger) {
    const auto told = in_history.extract(range);
    if (told && told.mapped().next_index == state.next_index) continue;
    verdict.add_problem(std::format(
        "the ledger has the key {} at the next index {}, but its history {}", in_quotes(state.id),
        state.next_index, told ? "ends at " + std::to_string(told.mapped().next_index) : "lacks the key"));
  }
  for (const auto& [range, state] : in_history)
    verdict.add_problem("the history has the key " + in_quotes(state.id) + ", which the ledger has lost");
}

}  // namespace

std::vector<const char*> history_layout() {
  return {R"(CREATE TABLE history(
      number INTEGER PRIMARY KEY, time TEXT NOT NULL, user TEXT NOT NULL, event TEXT NOT NULL, id TEXT NOT NULL,
      public_key BLOB NOT NULL, first_index INTEGER NOT NULL, key_index INTEGER NOT NULL, next_index INTEGER NOT NULL,
      digest TEXT NOT NULL, link TEXT NOT NULL) STRICT)",
          "CREATE TRIGGER history_never_changes BEFORE UPDATE ON history BEGIN SELECT RAISE(ABORT, 'the "
          "history is "
          "permanent'); END",
          "CREATE TRIGGER history_stays BEFORE DELETE ON history BEGIN SELECT RAISE(ABORT, 'the history is "
          "permanent'); END",
          "ALTER TABLE ledger ADD COLUMN history_entries INTEGER NOT NULL DEFAULT 0",
          "ALTER TABLE ledger ADD COLUMN history_head TEXT NOT NULL DEFAULT ''"};
}

void append_to_history(const Database& ledger, std::vector<HistoryEntry> entries) {
  // It goes on from the recorded head, and not from the last row, so that a removed end stays a gap.
  std::uint64_t number = 0;
  std::string head;
  if (Statement row = ledger.query("SELECT max(history_entries, coalesce((SELECT max(number) FROM history), "
                                   "0)), history_head FROM ledger");
      row.next()) {
    number = row.count(0);
    head = row.text(1);
  }
  const std::string user = printable(user_at_host());
  Statement insert(ledger, std::format("INSERT INTO history({}) VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                                       history_columns));
  for (HistoryEntry& entry : entries) {
    entry.number = ++number;
    entry.time = utc_now();
    entry.user = user;
    head = link_of(head, entry);
    insert
        .with(entry.number, entry.time, entry.user, entry.event, entry.id, Blob{as_text(entry.public_key)},
              entry.first_index, entry.index, entry.next_index, entry.digest, head)
        .next();
  }
  ledger.run("UPDATE ledger SET history_entries = ?, history_head = ?", number, head);
}

void begin_history(const Database& ledger) {
  std::vector<HistoryEntry> entries;
  for (Statement row = ledger.query("SELECT id, public_key, first_index, next_index FROM ranges");
       row.next();) {
    entries.push_back({.event = "carried_over",
                       .id = row.text(0),
                       .public_key = to_bytes(as_bytes(row.text(1))),
                       .first_index = row.count(2),
                       .index = row.count(2),
                       .next_index = row.count(3)});
  }
  append_to_history(ledger, std::move(entries));
}

ChainVerdict verify_history(const Database& ledger, const std::optional<std::string>& known_head,
                            const std::function<void(const HistoryEntry&)>& visit) {
  const LedgerSnapshot snapshot(ledger);
  ChainVerdict verdict;
  RangeStates told;
  HistoryEntry last;
  for (std::int64_t after = INT64_MIN; after < snapshot.last_number;) {
    const std::vector<HistoryEntry> page = history_page(ledger, after, snapshot.last_number);
    after = page.empty() ? snapshot.last_number : static_cast<std::int64_t>(page.back().number);
    for (const HistoryEntry& entry : page) {
      if (entry.number != last.number + 1) {
        verdict.add_problem(
            std::format("entries were removed between number {} and number {}", last.number, entry.number));
      } else if (entry.link != link_of(last.link, entry)) {
        verdict.add_problem(std::format("entry {} was changed, or the one before it was", entry.number));
      }
      if (entry.link == known_head) verdict.since_known_head = snapshot.entries - entry.number;
      told[{std::string(as_text(entry.public_key)), entry.first_index}] = {entry.id, entry.next_index};
      ++verdict.entries;
      last = entry;
      if (visit) visit(entry);
    }
  }
  if (last.number != snapshot.entries || last.link != snapshot.head) {
    verdict.add_problem(
        std::format("the history ends with entry {}, which is not the entry {} that the ledger recorded last",
                    last.number, snapshot.entries));
  }
  compare_with_ranges(snapshot.ranges, std::move(told), verdict);
  if (known_head && !verdict.since_known_head)
    verdict.add_problem(
        "no entry has the head that was given, so the history was rewritten, or is another ledger's");
  if (!last.link.empty()) verdict.heads = {printable(last.link)};
  return verdict;
}

}  // namespace hashgrove
