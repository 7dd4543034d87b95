#include "host/ledger/ledger.hpp"

#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <format>
#include <utility>

#include "host/util/openssl.hpp"
#include "host/util/text.hpp"
#include "host/version.hpp"

namespace hashgrove {
namespace {

constexpr std::int64_t ledger_application_id = 0x48476c64;  // "HGld"

constexpr const char* never_restore =
    ". Never restore a ledger from a backup: go on with a spare share in a new one";

// The triggers hold whoever opens the file to the rules, this code included.
constexpr std::array ledger_tables = {
    "CREATE TABLE ledger(id TEXT NOT NULL) STRICT",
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
    "CREATE TRIGGER ranges_stay BEFORE DELETE ON ranges BEGIN SELECT RAISE(ABORT, 'ranges are permanent'); "
    "END",
    "CREATE TRIGGER roots_never_change BEFORE UPDATE ON signed_roots BEGIN SELECT RAISE(ABORT, 'roots are "
    "permanent'); END",
    "CREATE TRIGGER roots_stay BEFORE DELETE ON signed_roots BEGIN SELECT RAISE(ABORT, 'roots are "
    "permanent'); END",
};

/// Locks and syncs cannot be trusted there, and two machines that each think they hold the lock spend one
/// index.
void require_local_disk(const Path& folder) {
  constexpr std::array<std::pair<std::uint32_t, const char*>, 10> networked = {
      {{0x6969, "NFS"},
       {0x786f4256, "a VirtualBox shared folder"},
       {0x517b, "SMB"},
       {0xfe534d42, "SMB"},
       {0xff534d42, "SMB"},
       {0x0bd00bd0, "Lustre"},
       {0x47504653, "GPFS"},
       {0x19830326, "BeeGFS"},
       {0x00c36400, "Ceph"},
       {0x5346414f, "AFS"}}};
  struct statfs status{};
  if (statfs(folder.c_str(), &status) != 0) return;
  for (const auto& [type, name] : networked) {
    if (std::cmp_equal(status.f_type, type))
      throw InputError(shown(folder) + " is on " + name +
                       ", and a ledger needs a local disk; name one with --ledger");
  }
}

Path prepared_ledger_path(const Path& path) {
  if (path.empty())
    throw InputError("there is no default ledger, because HOME is not set; name one with --ledger");
  const Path folder = Folder::create_for(path, 0700).path();
  std::error_code missing;
  if (is_directory(path, missing)) throw_file_error(EISDIR, "use as a ledger", path);
  require_local_disk(exists(path, missing) ? path : folder);
  return path;
}

/// SQLite does not notice a changed bit, and one could rewind a key.
std::string entry_checksum(const v1::KeyRecord& key, const LedgerEntry& entry) {
  const std::string values =
      std::format("{} {} {} {} {}", to_hex(as_bytes(key.public_key())), entry.first_index, entry.end_index,
                  entry.next_index, entry.exported_as);
  return to_hex(sha256(as_bytes(values)));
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
    : database_(prepared_ledger_path(path), {"a signer that is stopped", never_restore}) {
  database_.run("PRAGMA busy_timeout = 120000");
  database_.run("PRAGMA synchronous = EXTRA");
  const auto is_new = [&] { return database_.integer("SELECT count(*) FROM sqlite_schema") == 0; };
  if (is_new()) {
    database_.transaction([&] {
      if (!is_new()) return;
      for (const char* table : ledger_tables) database_.run(table);
      database_.run("INSERT INTO ledger VALUES(?)", to_hex(public_random(16)));
      database_.mark_format(ledger_application_id, ledger_format);
    });
  }
  database_.require_format(ledger_application_id, ledger_format, "a hashgrove ledger");
  database_.run("PRAGMA journal_mode = DELETE");
  Statement row = database_.query("SELECT id FROM ledger");
  if (!row.next())
    throw InputError("the ledger " + shown(path) + " is damaged: it has no id" + never_restore);
  id_ = row.text(0);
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
  for (Statement row = database_.query("SELECT first_index, end_index, next_index, exported_as, checksum, "
                                       "params FROM ranges WHERE public_key = ?",
                                       Blob{key.public_key()});
       row.next();) {
    const LedgerEntry entry{row.count(0), row.count(1), row.count(2), row.text(3)};
    if (row.text(4) != entry_checksum(key, entry))
      throw InputError(opening + " is damaged where it counts this key's signatures" + never_restore);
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
  return found;
}

LedgerEntry Ledger::update(
    const v1::KeyRecord& key,
    const std::function<LedgerEntry(const std::optional<LedgerEntry>&)>& decide) const {
  LedgerEntry entry{};
  database_.transaction([&] {
    const std::optional<LedgerEntry> before = find(key);
    entry = decide(before);
    if (!before) {
      database_.run(
          "INSERT INTO ranges(public_key, first_index, end_index, params, next_index, exported_as, checksum, "
          "id) "
          "VALUES(?, ?, ?, ?, ?, ?, ?, ?)",
          Blob{key.public_key()}, key.first_index(), key.end_index(), key.params(), entry.next_index,
          entry.exported_as, entry_checksum(key, entry), key.id());
      return;
    }
    database_.run(
        "UPDATE ranges SET next_index = ?, exported_as = ?, checksum = ?, update_time = CURRENT_TIMESTAMP "
        "WHERE public_key = ? AND first_index = ?",
        entry.next_index, entry.exported_as, entry_checksum(key, entry), Blob{key.public_key()},
        key.first_index());
  });
  return entry;
}

std::unique_ptr<TreeStore> Ledger::tree_store(const v1::KeyRecord& key) const {
  return std::make_unique<LedgerTreeStore>(database_, key);
}

}  // namespace hashgrove
