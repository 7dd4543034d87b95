// How every operation reports to its caller while it runs. The library itself prints nothing and asks
// nothing.
#pragma once

#include <functional>

#include "hashgrove/errors.hpp"
#include "hashgrove/passphrase.hpp"
#include "hashgrove/text.hpp"

namespace hashgrove::inline common {

/// Sentences for a person. The code, if there is one, lets a front end add its hint.
struct Note {
  std::string text;
  Code code = Code::none;
  Fields fields{};
  bool is_warning = false;
};

/// Of one stage of the work. A stage has ended when `done` reaches `total`, or another begins.
struct Progress {
  std::string stage;  ///< the set whose trees are being built, "rebuilding", "copying" or "signing"
  double done;        ///< in keys or signatures, of which a tall one is done by degrees
  std::uint64_t total;
};

struct KeyInfo {
  std::string id;
  std::string params;  ///< the set's canonical name
  Bytes public_key;    ///< as its standard encodes it; LMS is in HSS form
};

enum class Condition : std::uint8_t {
  good,
  missing,             ///< never made
  missing_from_part,   ///< its part was made, and does not hold it any more
  taken_away,          ///< its file is gone, but the batch shows that the id must not get a second key
  duplicate,           ///< a further record for one of the batch's ids
  damaged,             ///< not a sound record
  foreign,             ///< a sound record, but not this batch's key for that id
  public_key_missing,  ///< the record is good, and ID.pub can be derived from it
  public_key_wrong,    ///< the record is good, and ID.pub is not its public key
  share_wrong,         ///< the record is good, and a file in a share's folder is not derived from it
  receipt_missing,     ///< all of a part's records are good, and its receipt can be derived from them
  receipt_wrong,       ///< they are good, and its receipt is not theirs
  no_statement,        ///< nothing shows who made it
  statement_wrong,     ///< a statement or a proof is damaged, or is for other keys
  other_maker,         ///< its statement is sound, and is by a maker who was not named
  not_in_statement,    ///< a sound record or a public key, but not one that the maker signed for
  refused,             ///< a sound key, which the operation could not use
};

/// As it is spelt above, but both kinds of missing key are "missing".
std::string name_of(Condition condition);

/// Something that is wrong with one key or file, and does not end the operation.
struct Finding {
  std::string id;  ///< for what is no key, such as a receipt, the name of its file
  Condition condition;
  std::string problem;
  std::string params{};  ///< of a missing key, when list_missing finds it
};

struct PassphraseQuestion {
  enum class Purpose : std::uint8_t {
    open_identity,
    open_keys,
    begin_sealing,  ///< a new passphrase, which a person should type twice
    go_on_sealing,  ///< the one that the output folder was begun with
    open_maker,
  };

  Purpose purpose;
  std::string subject{};     ///< as in "the passphrase of SUBJECT"
  bool is_optional = false;  ///< the operation goes on without an answer
  unsigned attempt = 1;      ///< up to 3; the earlier answers were wrong
};

struct SignedFile {
  Path file;
  Path signature_file{};                 ///< empty if the caller is to deliver `signature`
  Bytes signature{};                     ///< empty if `earlier`
  bool earlier = false;                  ///< that file had a valid signature already
  std::optional<std::uint64_t> index{};  ///< of a stateful key
  std::optional<std::uint64_t> signatures_left{};
};

/// Any member may be empty. Calls may come from any thread, but only on_note and should_stop get several at
/// once. What a member throws ends the operation, and reaches its caller as it is.
struct Events {
  std::function<void(const Note&)> on_note{};
  std::function<void(const Progress&)> on_progress{};
  /// Each key that is listed, or that has been made or copied and is durable.
  std::function<void(const KeyInfo&)> on_key{};
  std::function<void(const Finding&)> on_finding{};
  std::function<void(const SignedFile&)> on_signature{};
  /// Each row of a cross-check and each known answer, with the fields that docs/commands.md lists.
  std::function<void(const JsonFields&)> on_comparison{};
  /// Asked often while a batch is being made. Once it holds, finished keys get two seconds to be stored.
  /// Other long operations ask it between their steps, and end with a MachineError whose code is `stopped`.
  std::function<bool()> should_stop{};
  /// Without it, or without an answer, a passphrase that is needed and was not given is an InputError.
  std::function<std::optional<Passphrase>(const PassphraseQuestion&)> ask_passphrase{};

  void note(std::string text, Code code = Code::none, Fields fields = {}) const {
    if (on_note) on_note({std::move(text), code, std::move(fields)});
  }
  void warn(std::string text, Code code = Code::none, Fields fields = {}) const {
    if (on_note) on_note({std::move(text), code, std::move(fields), true});
  }
  void progress(std::string stage, double done, std::uint64_t total) const {
    if (on_progress) on_progress({std::move(stage), done, total});
  }
  void report(const Finding& finding) const {
    if (on_finding) on_finding(finding);
  }
};

}  // namespace hashgrove::inline common
