// What all of the interface shares. The names in `hashgrove::common` are also those of the code below the
// interface, and programs find them in `hashgrove::api`.
#pragma once

#include "hashgrove/events.hpp"

namespace hashgrove::inline common {

/// Where to hash.
struct Hardware {
  std::string backend = "auto";  ///< as `hashgrove backends` lists them
  unsigned threads = 0;          ///< 0 follows OMP_NUM_THREADS, the CPU affinity and any CPU quota
};

/// Hears the text of each note that is a warning. Calls may come from any thread.
using Warn = std::function<void(const std::string& sentence)>;

/// Where keys lie, and what it takes to use them. Each operation reads only the members that it needs.
///
/// One rule says what opens a key. First come the identities that are named. Next comes a passphrase that is
/// given, if the key is sealed to one. Then comes the user's default identity, if it is a recipient; and last
/// the key's passphrase, which is asked for. A passphrase that is given and opens nothing is an InputError.
struct KeyAccess {
  /// A .key file. With `id`, also a batch, packed or not, or a folder of .key files.
  Path key;
  /// A file, or an OpenSSL store URI such as pkcs11:token=officer.
  std::optional<Path> identity{};
  /// That of the key, or of the identity if that is encrypted.
  std::optional<Passphrase> passphrase{};
  /// By default the user's. It must be on a local disk. A copy of it, or a restored one, does not sign.
  std::optional<Path> ledger{};
  Warn warn{};
  std::optional<std::string> id{};
  /// As if `passphrase` were given, but it comes from Events::ask_passphrase.
  bool ask_passphrase = false;
  /// For a key with a quorum, or for keys with different recipients.
  std::vector<Path> more_identities{};
  /// The encrypted identities take `passphrase` and then these, in turn. Any further one's is asked for.
  std::vector<Passphrase> more_passphrases{};
  /// Files from pass_fragments. One of the identities must be the one that they were passed to.
  std::vector<Path> fragments{};

  [[nodiscard]] bool names_identity() const { return identity || !more_identities.empty(); }
  [[nodiscard]] bool has_passphrase() const { return passphrase || ask_passphrase; }
};

/// Who signs a statement or a report.
struct MakerKey {
  /// A private key with its certificate, in PEM or PKCS#12, or an OpenSSL store URI.
  Path key;
  std::optional<Path> certificate{};       ///< if `key` does not have it
  std::optional<Passphrase> passphrase{};  ///< or a PIN; if one is needed and not given, it is asked for
};

/// One step in a ledger's history.
struct HistoryEntry {
  std::uint64_t number = 0;  ///< from 1
  std::string time{};        ///< as in RFC 3339
  std::string user{};        ///< NAME@HOST
  /// "signed", "reserved", "activated", "handed_over", "exported", "retired", or "carried_over" for a key
  /// that the ledger had before it kept a history.
  std::string event{};
  std::string id{};
  Bytes public_key{};
  std::uint64_t first_index = 0;  ///< of the key or share
  std::uint64_t index = 0;        ///< the one that signed; for other events, the next index before them
  std::uint64_t next_index = 0;   ///< afterwards
  std::string digest{};           ///< the SHA-256, in hex, of the message that was signed
  std::string link{};             ///< of the hash chain
};

/// What became of checking a hash chain.
struct ChainVerdict {
  std::uint64_t entries = 0;
  /// The last link of each chain, in hex. Kept elsewhere, it later shows whether the chain was rewritten.
  std::vector<std::string> heads{};
  std::vector<std::string> problems{};              ///< the first 100
  std::optional<std::uint64_t> since_known_head{};  ///< in a ledger, the entries that follow that one

  [[nodiscard]] bool ok() const { return problems.empty(); }
  void add_problem(std::string problem) {
    if (problems.size() < 100) problems.push_back(std::move(problem));
  }
};

/// One worker's part of a batch, for workers that never talk: it makes every `count`th part, from `index` on.
struct Shard {
  std::uint32_t index = 0;
  std::uint32_t count = 1;

  [[nodiscard]] bool has(std::uint32_t part) const { return part % count == index; }
};

/// What a signer and a verifier must agree on.
struct SignatureForm {
  Bytes context{};        ///< SLH-DSA's context string
  bool bare = false;      ///< an LMS signature without HSS's level count
  bool internal = false;  ///< SLH-DSA's internal interface, which takes a message as it is; for known answers
  /// The hash of HashSLH-DSA, which signs a message's digest: "SHA2-256", "SHAKE-128" and so on. Empty for
  /// pure SLH-DSA.
  std::string prehash{};
  /// What is given is that digest already. A file may hold it in binary, or in hex as sha256sum prints it.
  bool is_digest = false;
};

struct Signature {
  Bytes bytes;
  std::optional<std::uint64_t> index;  ///< of a stateful key
};

struct Verdict {
  bool valid;
  std::string reason{};                  ///< what is wrong with the signature, if it is not
  std::optional<std::uint64_t> index{};  ///< of a valid stateful signature
};

}  // namespace hashgrove::inline common

namespace hashgrove::api {

using namespace common;

/// Such as "0.1.0".
std::string version();

/// For a program's main(), if it wants the settings of hashgrove's own programs. OpenSSL then reads no
/// configuration unless OPENSSL_CONF names one, and OMP_PROC_BIND does not confine the library's other
/// threads to one core.
void prepare_process();

}  // namespace hashgrove::api
