// The keys in a batch's folder, in either of its two forms.
//
// A loose batch has ID.key and ID.pub for each key. A packed one has part-N.jsonl, with many keys, and
// part-N.receipt. Both commit in the same way: linking the first file is the commit, and the second is
// derived from whichever file won that link. So any number of processes may write at once, and die at any
// point. The second file also outlives a first one that is taken away, and so keeps its ids from getting
// second keys.
#pragma once

#include "host/batch/survey.hpp"
#include "host/batch/vouchers.hpp"

namespace hashgrove {

/// Loose keys are synced in groups of this many. Each keeps two files open; one with shares keeps four, in
/// groups of half the size. So eight threads that store at once stay below the usual limit of 1,024.
inline constexpr std::size_t keys_per_sync = 48;
inline constexpr std::ptrdiff_t most_storing_threads = 8;

/// What a store did with the keys that it was given.
struct Stored {
  std::uint64_t made = 0;     // they are published, durably
  std::uint64_t earlier = 0;  // their ids already had keys, so they were dropped unseen

  Stored& operator+=(const Stored& more) {
    made += more.made;
    earlier += more.earlier;
    return *this;
  }
};

/// Hears of a key once it is durable. For a packed key, the record has only its id, params and public_key.
using KeyListener = std::function<void(const v1::KeyRecord&)>;
/// Passes each on to on_key. It is empty if that is.
KeyListener key_listener(const Events& events);

struct SurveyScope {
  /// The parts to look at, by default all. Files that belong to no part are then passed over, unless
  /// `with_strangers`.
  std::function<bool(std::uint32_t part)> covers{};
  /// If not, a packed part that has its receipt's digest is not parsed, and its keys come without records.
  bool needs_records = true;
  bool with_strangers = false;
  /// For a caller that can get the very same keys again: an id without files is then missing even in a batch
  /// that was complete.
  bool can_fetch_again = false;
};

/// How a key that is being copied is held against files that it already has.
struct CopyComparison {
  /// Whether the record that is there can stand for the one to be written.
  bool (*same)(const v1::KeyRecord& found, const v1::KeyRecord& wanted);
  SurveyVisitor problem;
  /// Called for a copy that is there, before any file that it lacks is derived.
  std::function<void(bool will_write)> prepare;
};

/// The folder and the description must outlive it.
class BatchStore {
 public:
  /// In the form that the description has. With `sign`, it leaves a voucher before it publishes keys.
  static std::unique_ptr<BatchStore> open(const Folder& folder, const BatchDescription& description,
                                          SignContent sign = {});
  /// For .key files that form no batch. It only takes keys, and cannot be surveyed.
  static std::unique_ptr<BatchStore> for_single_keys(const Folder& folder);

  BatchStore(const BatchStore&) = delete;
  BatchStore& operator=(const BatchStore&) = delete;
  virtual ~BatchStore() = default;

  /// Visits every id once, in order (a packed batch's by set first), and then any other key file. It needs no
  /// secret and writes nothing. A record that this user may not read ends it with an InputError.
  void survey(const SurveyVisitor& visit, const SurveyScope& scope = {}) const;
  /// For each part, whether anything shows that it was made, so that it must not be made again.
  [[nodiscard]] std::vector<bool> parts_once_made() const;
  /// How many keys were ever made, going by the names of the files that are linked last.
  [[nodiscard]] std::uint64_t keys_made_by_name() const;

  /// Publishes each key, or each part that these records complete. They may come in any order, each once. A
  /// part that is unfinished when the store goes leaves nothing. `published` may be empty. Thread-safe.
  virtual Stored add(std::span<const v1::KeyRecord> records, const KeyListener& published) = 0;
  /// Derives the files that a killed run did not get to, if the survey found only those wrong. The key is
  /// then good.
  virtual void repair(SurveyedKey& key) const = 0;

  /// Whether the part that won is the one with that mark, which add() put in a voucher. It also knows a part
  /// or a key that was taken away, by its second file.
  [[nodiscard]] virtual bool has_published(std::uint32_t part, const std::string& mark) const = 0;

  /// Whether the folder has any file of this key, or of its part.
  [[nodiscard]] virtual bool has_files_of(const SurveyedKey& key) const = 0;
  /// For a key that has files: whether they are a sound copy of it. If not, `how` hears why.
  [[nodiscard]] virtual bool holds_copy_of(const SurveyedKey& key, const CopyComparison& how) = 0;

 protected:
  BatchStore(const Folder& folder, const BatchDescription* description)
      : folder_(folder), description_(description) {}

  [[nodiscard]] const Folder& folder() const { return folder_; }
  [[nodiscard]] const BatchDescription& description() const { return *description_; }
  /// Empty unless the keys are to get vouchers.
  [[nodiscard]] const SignContent& signer() const { return sign_; }

 private:
  struct Listing;

  static std::unique_ptr<BatchStore> loose(const Folder& folder, const BatchDescription* description);
  static std::unique_ptr<BatchStore> packed(const Folder& folder, const BatchDescription& description);

  /// The part that has a file of this name. In a loose batch, each key is a part.
  [[nodiscard]] virtual std::optional<std::uint32_t> part_with_file(std::string_view name) const = 0;
  /// For a part that has a file.
  virtual void survey_part(std::uint32_t part, bool needs_records, const SurveyVisitor& visit) const = 0;
  [[nodiscard]] Listing list_files() const;

  const Folder& folder_;
  const BatchDescription* description_;
  SignContent sign_;
};

}  // namespace hashgrove
