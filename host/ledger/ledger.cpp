#include "host/ledger/ledger.hpp"

#include <format>

#include "host/base/local_disk.hpp"
#include "host/base/openssl.hpp"
#include "host/base/text.hpp"
#include "host/base/version.hpp"
#include "host/ledger/journal.hpp"

namespace hashgrove {
namespace {

constexpr std::int64_t ledger_application_id = 0x48476c64;  // "HGld"

constexpr const char* if_damaged =
    ". Move it away, and then go on with each key's spare share, or activate the key from an index above "
    "every one that it has used";

const std::vector<Migration>& ledger_migrations() {
  static const std::vector<Migration> steps = {
      // Format 1. The triggers hold whoever opens the file to the rules, this code included.
      {{"CREATE TABLE ledger(id TEXT NOT NULL) STRICT",
        R"(CREATE TABLE ranges(
      public_key BLOB NOT NULL, first_index INTEGER NOT NULL, end_index INTEGER NOT NULL, params TEXT NOT NULL,
      next_index INTEGER NOT NULL, exported_as TEXT NOT NULL, checksum TEXT NOT NULL, id TEXT NOT NULL,
      create_time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, update_time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
      PRIMARY KEY(public_key, first_index), CHECK(next_index BETWEEN first_index AND end_index)
    ) STRICT, WITHOUT ROWID)",
        R"(CREATE TABLE signed_roots(
      public_key BLOB NOT NULL, depth INTEGER NOT NULL, tree INTEGER NOT NULL, digest BLOB NOT NULL,
      PRIMARY KEY(public_key, depth, tree)) STRICT, WITHOUT ROWID)",
        R"(CREATE TABLE cache(
      public_key BLOB NOT NULL, first_index INTEGER NOT NULL, slot TEXT NOT NULL, position INTEGER NOT NULL,
      nodes BLOB NOT NULL, PRIMARY KEY(public_key, first_index, slot)) STRICT)",
        R"(CREATE TRIGGER ranges_never_overlap BEFORE INSERT ON ranges
      WHEN EXISTS(SELECT 1 FROM ranges
                  WHERE public_key = new.public_key AND first_index < new.end_index AND new.first_index < end_index)
      BEGIN SELECT RAISE(ABORT, 'ranges never overlap'); END)",
        R"(CREATE TRIGGER ranges_never_rewind BEFORE UPDATE ON ranges
      WHEN new.next_index < old.next_index
        OR (old.exported_as != '' AND (new.exported_as, new.next_index) != (old.exported_as, old.next_index))
        OR (new.public_key, new.first_index, new.end_index) != (old.public_key, old.first_index, old.end_index)
      BEGIN SELECT RAISE(ABORT, 'a range never goes back'); END)",
        "CREATE TRIGGER ranges_stay BEFORE DELETE ON ranges BEGIN SELECT RAISE(ABORT, 'ranges are "
        "permanent'); END",
        "CREATE TRIGGER roots_never_change BEFORE UPDATE ON signed_roots BEGIN SELECT RAISE(ABORT, 'roots "
        "are permanent'); END",
        "CREATE TRIGGER roots_stay BEFORE DELETE ON signed_roots BEGIN SELECT RAISE(ABORT, 'roots are "
        "permanent'); END"},
       [](const Database& database) {
         database.run("INSERT INTO ledger VALUES(?)", to_hex(public_random(16)));
       }},
      // Format 2. The ledger knows its own file, and a range can be retired or in doubt.
      {{"ALTER TABLE ledger ADD COLUMN birth_time TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE ledger ADD COLUMN inode TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE ledger ADD COLUMN path TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE ledger ADD COLUMN released INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE ranges ADD COLUMN retired INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE ranges ADD COLUMN doubt INTEGER NOT NULL DEFAULT 0"}},
      // Format 3. It counts the signatures of stateless keys that have a limit.
      {{"CREATE TABLE counts(public_key BLOB PRIMARY KEY, signatures INTEGER NOT NULL) STRICT, WITHOUT "
        "ROWID"}},
      // Format 4. It keeps a history.
      {history_layout(), begin_history},
  };
  return steps;
}

Path prepared_ledger_path(const Path& path) {
  if (path.empty())
    throw InputError("there is no default ledger, because HOME is not set", Code::ledger_unusable);
  const Path folder = Folder::create_for(path, 0700).path();
  std::error_code missing;
  if (is_directory(path, missing)) throw_file_error(EISDIR, "use as a ledger", path);
  require_local_disk(exists(path, missing) ? path : folder, "a ledger needs a local disk",
                     Code::ledger_unusable);
  require_not_writable_by_all(path);
  return path;
}

/// SQLite does not notice a changed bit, and one could rewind a key.
std::string entry_checksum(const v1::KeyRecord& key, const LedgerEntry& entry) {
  const std::string values =
      std::format("{} {} {} {} {}", to_hex(as_bytes(key.public_key())), entry.first_index, entry.end_index,
                  entry.next_index, entry.exported_as);
  return to_hex(sha256(as_bytes(values)));
}

std::vector<HistoryEntry> history_of(const v1::KeyRecord& key, const LedgerEvent& event, std::uint64_t index,
                                     std::uint64_t next_index) {
  const HistoryEntry whole{.event = event.name,
                           .id = key.id(),
                           .public_key = to_bytes(as_bytes(key.public_key())),
                           .first_index = key.first_index(),
                           .index = index,
                           .next_index = next_index};
  if (event.digests.empty()) return {whole};
  std::vector<HistoryEntry> entries;
  for (const std::string& digest : event.digests) {
    HistoryEntry& entry = entries.emplace_back(whole);
    entry.index = index++;
    entry.digest = digest;
    if (!digest.empty()) entry.event = "signed";
  }
  return entries;
}

class LedgerTreeStore final : public TreeStore {
 public:
  LedgerTreeStore(const Database& database, const v1::KeyRecord& key)
      : database_(database), public_key_(key.public_key()), first_index_(key.first_index()) {}

  std::optional<Bytes> cached(const std::string& slot, std::uint64_t position) override {
    Statement row = database_.query(
        "SELECT nodes FROM cache WHERE public_key = ? AND first_index = ? AND slot = ? AND position = ?",
        Blob{public_key_}, first_index_, slot, position);
    return row.next() ? std::optional(to_bytes(as_bytes(row.text(0)))) : std::nullopt;
  }

  void cache(const std::string& slot, std::uint64_t position, ByteView nodes) override {
    database_.run("INSERT OR REPLACE INTO cache VALUES(?, ?, ?, ?, ?)", Blob{public_key_}, first_index_, slot,
                  position, Blob{as_text(nodes)});
  }

  bool commit_to_root(std::size_t depth, std::uint64_t tree, ByteView digest) override {
    database_.run("INSERT OR IGNORE INTO signed_roots VALUES(?, ?, ?, ?)", Blob{public_key_}, depth, tree,
                  Blob{as_text(digest)});
    return database_.integer(
               "SELECT digest = ? FROM signed_roots WHERE public_key = ? AND depth = ? AND tree = ?",
               Blob{as_text(digest)}, Blob{public_key_}, depth, tree) == 1;
  }

 private:
  const Database& database_;
  std::string public_key_;
  std::uint64_t first_index_;
};

}  // namespace

Path default_ledger_path() { return user_file_path("XDG_STATE_HOME", ".local/state", "ledger.db"); }

// A rollback journal, and not a write-ahead log: the one file then holds every commit, so moving it without
// its companions cannot rewind a key. EXTRA also syncs the journal's removal, which is the commit.
Ledger::Ledger(const Path& path)
    : database_(prepared_ledger_path(path), {"a signer that is stopped", Code::ledger_damaged, if_damaged}) {
  database_.run("PRAGMA busy_timeout = 120000");
  database_.run("PRAGMA synchronous = EXTRA");
  if (database_.is_new()) {
    database_.transaction([&] {
      if (database_.is_new()) upgrade();
    });
  }
  database_.require_format(ledger_application_id, static_cast<std::uint32_t>(ledger_migrations().size()),
                           "a hashgrove ledger");
  database_.run("PRAGMA journal_mode = DELETE");
  std::ignore = id();
}

// It waits for the first change, so that looking at a ledger leaves it fit for the release that wrote it.
void Ledger::upgrade() const {
  // A later step must not make a copy pass for the original.
  const bool knows_its_file = database_.format() >= 2;
  database_.migrate(ledger_application_id, ledger_migrations());
  if (!knows_its_file) bind_to_file();
}

void Ledger::bind_to_file() const {
  const FileIdentity file = FileIdentity::of(path());
  database_.run("UPDATE ledger SET birth_time = ?, inode = ?, path = ?, released = 0", file.birth_time,
                file.inode, file.path);
}

bool Ledger::is_a_copy() const {
  if (database_.format() == 1) return false;
  Statement row = database_.query("SELECT birth_time, inode, path FROM ledger WHERE released = 0");
  return row.next() && !FileIdentity::of(path()).is_same_file_as({row.text(0), row.text(1), row.text(2)});
}

std::string Ledger::id() const {
  Statement row = database_.query("SELECT id FROM ledger");
  if (!row.next())
    throw InputError("the ledger " + shown(path()) + " is damaged: it has no id" + if_damaged,
                     Code::ledger_damaged);
  return row.text(0);
}

std::optional<std::string> Ledger::awaits_adoption() const {
  if (database_.format() == 1 || database_.integer("SELECT released FROM ledger") == 0) return std::nullopt;
  return "the ledger " + shown(path()) + " was released, to be moved, and has not been adopted";
}

void Ledger::release() const {
  database_.transaction([&] {
    upgrade();
    if (is_a_copy())
      throw InputError("cannot release " + shown(path()) + ": it is a copy, and may be out of date",
                       Code::ledger_copied);
    database_.run("UPDATE ledger SET released = 1");
  });
}

bool Ledger::adopt() const {
  bool adopted = false;
  database_.transaction([&] {
    if (is_a_copy()) {
      throw InputError(
          "cannot adopt " + shown(path()) +
              ": it was copied without being released, and may be out of date. Release the original and move "
              "it again, or activate each key from an index above every one that it has used",
          Code::ledger_copied);
    }
    adopted = awaits_adoption().has_value();
    if (adopted) bind_to_file();
  });
  return adopted;
}

bool Ledger::exists(const Path& path) {
  std::error_code error;
  const std::uintmax_t size = file_size(path, error);
  if (error == std::errc::no_such_file_or_directory) return false;
  if (error) throw_file_error(error.value(), "use as a ledger", path);
  return size > 0;
}

std::optional<LedgerEntry> Ledger::find(const v1::KeyRecord& key) const {
  const std::string opening = "the ledger " + shown(path());
  std::optional<LedgerEntry> found;
  const std::string newer_columns = database_.format() == 1 ? "0, 0" : "retired, doubt";
  for (Statement row =
           database_.query("SELECT first_index, end_index, next_index, exported_as, checksum, params, " +
                               newer_columns + " FROM ranges WHERE public_key = ?",
                           Blob{key.public_key()});
       row.next();) {
    const LedgerEntry entry{row.count(0),        row.count(1),
                            row.count(2),        row.text(3),
                            row.integer(6) != 0, static_cast<LedgerEntry::Doubt>(row.integer(7))};
    if (row.text(4) != entry_checksum(key, entry))
      throw InputError(opening + " is damaged where it counts this key's signatures" + if_damaged,
                       Code::ledger_damaged);
    if (row.text(5) != key.params())
      throw InputError(opening + " has this public key as one of " + printable(row.text(5)) + ", not " +
                       key.params());
    if (entry.first_index == key.first_index() && entry.end_index == key.end_index()) {
      found = entry;
    } else if (entry.first_index < key.end_index() && key.first_index() < entry.end_index) {
      throw InputError(std::format("{} has indices {} to {} of this key, which overlap this file's {} to {}",
                                   opening, entry.first_index, entry.end_index - 1, key.first_index(),
                                   key.end_index() - 1));
    }
  }
  if (found && is_a_copy()) found->doubt = LedgerEntry::Doubt::ledger_was_copied;
  return found;
}

LedgerEntry Ledger::update(const v1::KeyRecord& key, const LedgerEvent& event,
                           const std::function<LedgerEntry()>& decide) const {
  LedgerEntry entry{};
  database_.transaction([&] {
    if (const std::optional<std::string> cause = awaits_adoption())
      throw InputError(*cause, Code::ledger_released);
    upgrade();
    if (is_a_copy()) {
      database_.run("UPDATE ranges SET doubt = ?", static_cast<int>(LedgerEntry::Doubt::ledger_was_copied));
      database_.run("UPDATE ledger SET id = ?", to_hex(public_random(16)));
      bind_to_file();
    }
    entry = decide();
    const std::optional<LedgerEntry> before = find(key);
    append_to_history(
        database_, history_of(key, event, before ? before->next_index : key.first_index(), entry.next_index));
    if (!before) {
      database_.run(
          "INSERT INTO ranges(public_key, first_index, end_index, params, next_index, exported_as, checksum, "
          "id) VALUES(?, ?, ?, ?, ?, '', '', ?)",
          Blob{key.public_key()}, key.first_index(), key.end_index(), key.params(), key.first_index(),
          key.id());
    }
    database_.run(
        "UPDATE ranges SET next_index = ?, exported_as = ?, retired = ?, doubt = ?, checksum = ?, "
        "update_time = CURRENT_TIMESTAMP WHERE public_key = ? AND first_index = ?",
        entry.next_index, entry.exported_as, entry.retired, static_cast<int>(entry.doubt),
        entry_checksum(key, entry), Blob{key.public_key()}, key.first_index());
  });
  return entry;
}

void Ledger::record_signature(const v1::KeyRecord& key, std::uint64_t index,
                              const std::string& digest) const {
  database_.transaction([&] {
    // The ledger may be on its way to another disk, and would arrive without the entry.
    if (const std::optional<std::string> cause = awaits_adoption())
      throw InputError(*cause, Code::ledger_released);
    const std::optional<LedgerEntry> entry = find(key);
    append_to_history(database_,
                      history_of(key, {"reserved", {digest}}, index, entry ? entry->next_index : index + 1));
  });
}

std::optional<ChainVerdict> Ledger::history(const std::optional<std::string>& known_head,
                                            const std::function<void(const HistoryEntry&)>& visit) const {
  // By its table, and not by the format's number, which would be an easy way to hide it.
  const bool has_none = database_.integer("SELECT count(*) FROM sqlite_schema WHERE name = 'history'") == 0;
  return has_none && database_.format() < 4 ? std::nullopt
                                            : std::optional(verify_history(database_, known_head, visit));
}

std::uint64_t Ledger::signatures_counted(const v1::KeyRecord& key) const {
  if (database_.format() < 3) return 0;
  Statement row =
      database_.query("SELECT signatures FROM counts WHERE public_key = ?", Blob{key.public_key()});
  return row.next() ? row.count(0) : 0;
}

void Ledger::update_count(const v1::KeyRecord& key, const std::function<std::uint64_t()>& decide) const {
  database_.transaction([&] {
    if (const std::optional<std::string> cause = awaits_adoption())
      throw InputError(*cause, Code::ledger_released);
    upgrade();
    database_.run("INSERT OR REPLACE INTO counts VALUES(?, ?)", Blob{key.public_key()}, decide());
  });
}

std::unique_ptr<TreeStore> Ledger::tree_store(const v1::KeyRecord& key) const {
  return std::make_unique<LedgerTreeStore>(database_, key);
}

}  // namespace hashgrove
