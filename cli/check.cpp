#include <map>

#include "cli/commands.hpp"
#include "cli/process.hpp"
#include "cli/shared.hpp"
#include "host/backends.hpp"
#include "host/batch/survey.hpp"
#include "host/keygen/rebuild.hpp"
#include "host/limits.hpp"
#include "host/storage/json_message.hpp"
#include "host/storage/record.hpp"
#include "host/util/text.hpp"
#include "kernels/errors.hpp"

namespace hashgrove::cli {
namespace {

// Each opened key locks a page of memory, so they are rebuilt a group at a time.
constexpr std::size_t keys_per_group = 1024;
constexpr std::size_t cache_bytes_per_group = std::size_t{64} << 20;

// A batch that has hardly begun would otherwise print a line for each id.
constexpr std::uint64_t most_missing_named = 10;

/// Of a key in shares it opens every one that the identity can, and they must be copies of one key.
OpenedKey open_own_copies(const v1::KeyRecord& record, const Identity& identity) {
  std::optional<OpenedKey> first;
  for (int number = 0; number < record.shares_size(); ++number) {
    const v1::KeyRecord share = share_record(record, number);
    if (!is_sealed_to(share, identity)) continue;
    OpenedKey opened = open_key(share, identity);
    if (first && (CRYPTO_memcmp(opened.seed.data(), first->seed.data(), opened.seed.size()) != 0 ||
                  opened.rest.cache().nodes() != first->rest.cache().nodes()))
      throw InputError("its shares hold different seeds or caches");
    if (!first) first = std::move(opened);
  }
  return first ? std::move(*first) : open_key(record, identity);
}

class Checker {
 public:
  Checker(const CheckOptions& options, Console& console) : options_(options), console_(console) {}

  /// Finds the identity that opens `keys` keys of `set`, which are sealed to `recipients`.
  void prepare(const ParameterSet& set, const std::vector<std::string>& recipients, std::uint64_t keys) {
    set_ = set;
    keys_left_ = keys;
    to_rebuild_ = std::min(options_.sample.value_or(keys), keys);

    std::error_code unreadable;
    const Path path = options_.identity ? Path(*options_.identity) : default_identity_path();
    if (options_.identity || exists(path, unreadable)) {
      forbid_memory_dumps();
      identity_ = Identity::load(path);
      if (std::ranges::find(recipients, identity_->fingerprint()) == recipients.end()) {
        if (options_.identity) {
          throw InputError(shown(options_.target) + " is not sealed to the identity " + shown(path) + " (" +
                           identity_->fingerprint() + ") but to " + printable(joined(recipients, " and ")));
        }
        identity_.reset();
        why_not_opened_ = "your identity, " + shown(path) + ", is not a recipient";
      }
    } else {
      why_not_opened_ = "your identity, " + shown(path) + ", does not exist";
    }
    if (!identity_ && options_.sample.value_or(0) > 0) {
      throw InputError("--sample needs an identity that opens " + shown(options_.target) +
                       "; name one with --identity");
    }
    if (identity_ && to_rebuild_ > 0) {
      engine_ = open_engine(options_.backend, set.kind, CheckLevel::sample, console_);
      bar_.emplace(console_, to_rebuild_, set.tree_height());
    } else if (options_.backend.name != "auto") {
      open_backend(
          options_.backend.name);  // A misspelt or missing one is an error even when it is not needed.
    }
  }

  void add(const SurveyedKey& key, const Path& path) {
    // Selection sampling: every key is as likely to be chosen as any other.
    const bool chosen = key.index && to_rebuild_ > 0 && random_below(keys_left_--) < to_rebuild_;
    if (key.state != KeyState::good) report(key.id, key.state, key.problem);
    if (key.index) ++keys_;
    if (!key.record || !identity_) return;

    try {
      OpenedKey opened = open_own_copies(*key.record, *identity_);
      ++opened_;
      if (chosen) {
        --to_rebuild_;
        cached_bytes_ += opened.rest.cache().nodes().size();
        group_.push_back(std::move(opened));
        group_paths_.push_back(path);
      }
    } catch (const InputError& error) {
      report(key.id, KeyState::damaged, "cannot use " + shown(path) + ": " + error.what());
    }
    if (group_.size() == keys_per_group || cached_bytes_ >= cache_bytes_per_group) rebuild_group();
  }

  Exit conclude() {
    rebuild_group();
    bar_.reset();
    const bool sound = problems_.empty();
    console_.result({{"ok", sound}, {"keys", keys_}, {"opened", opened_}, {"rebuilt", rebuilt_}}, verdict());
    if (sound && !identity_)
      console_.say("No key was opened: " + why_not_opened_ +
                   ". To be sure that they can be, give their --identity.");
    if (problems_.contains(KeyState::missing)) console_.say(remedy_for_missing_keys);
    return sound ? Exit::done : Exit::answer_is_no;
  }

  std::string remedy_for_missing_keys;

 private:
  void report(const std::string& id, KeyState state, const std::string& problem) {
    const bool one_too_many = ++problems_[state] > most_missing_named && state == KeyState::missing;
    console_.result({{"id", id}, {"state", name_of(state)}, {"problem", problem}},
                    one_too_many ? "" : problem);
  }

  void rebuild_group() {
    if (group_.empty() || !engine_) return;
    const std::vector<std::string> problems = rebuild_keys(*engine_, set_, group_, [&](std::uint64_t leaves) {
      if (bar_) bar_->update((std::uint64_t{rebuilt_} << set_.tree_height()) + leaves);
    });
    for (std::size_t i = 0; i < group_.size(); ++i) {
      if (problems[i].empty()) continue;
      report(group_[i].rest.id(), KeyState::damaged,
             "cannot use " + shown(group_paths_[i]) + ": " + problems[i]);
    }
    rebuilt_ += static_cast<std::uint32_t>(group_.size());
    cached_bytes_ = 0;
    group_.clear();
    group_paths_.clear();
  }

  [[nodiscard]] std::string verdict() const {
    std::vector<std::string> findings;
    for (const auto& [state, count] : problems_) {
      std::string name = name_of(state);
      std::ranges::replace(name, '_', ' ');
      findings.push_back(std::to_string(count) + " " + name);
    }
    std::string text = findings.empty() ? "OK: " + counted(keys_, "key") + ", complete and undamaged"
                                        : "FAILED: " + counted(keys_, "key") + ", " + joined(findings, ", ");
    if (identity_)
      text +=
          "; " + std::to_string(opened_) + " opened, " + std::to_string(rebuilt_) + " rebuilt from the seed";
    return text + ".";
  }

  const CheckOptions& options_;
  Console& console_;
  ParameterSet set_{};
  std::optional<Identity> identity_;
  std::string why_not_opened_;
  std::optional<Engine> engine_;
  std::optional<ProgressBar> bar_;

  std::uint64_t keys_left_ = 0;
  std::uint64_t to_rebuild_ = 0;
  std::vector<OpenedKey> group_;
  std::vector<Path> group_paths_;
  std::size_t cached_bytes_ = 0;

  std::uint32_t keys_ = 0;
  std::uint32_t opened_ = 0;
  std::uint32_t rebuilt_ = 0;
  std::map<KeyState, std::uint64_t> problems_;
};

void check_batch(const Path& path, Checker& checker) {
  const Folder folder = Folder::open(path);
  const BatchDescription description = read_description(folder);
  const v1::Batch& batch = description.batch;
  checker.remedy_for_missing_keys = "Run the batch's " + printable(batch.command()) +
                                    " command again to finish it" +
                                    (batch.request_id().empty() ? "." : ", if the server still has its job.");
  checker.prepare(find_parameter_set(batch.params(0)), {batch.recipients().begin(), batch.recipients().end()},
                  batch.count());
  survey(folder, description, [&](const SurveyedKey& key) { checker.add(key, path / (key.id + ".key")); });
}

void check_key(const Path& path, Checker& checker) {
  const Bytes saved = read_file(path, limits::record_bytes);
  SurveyedKey key{path.stem(), 0, KeyState::good};
  try {
    key.record = parse_record(saved);
  } catch (const OtherKindOfFile& error) {
    throw InputError("cannot use " + shown(path) + ": " + error.what());
  } catch (const InputError& error) {
    key.state = KeyState::damaged;
    key.problem = "cannot use " + shown(path) + ": " + error.what();
  }
  if (key.record) {
    key.id = key.record->id();
    checker.prepare(find_parameter_set(key.record->params()),
                    {key.record->recipients().begin(), key.record->recipients().end()}, 1);
  }
  checker.add(key, path);
}

}  // namespace

Exit run(const CheckOptions& options, Console& console) {
  Checker checker(options, console);
  std::error_code unreadable;
  if (std::filesystem::is_directory(options.target, unreadable)) {
    check_batch(options.target, checker);
  } else {
    check_key(options.target, checker);
  }
  return checker.conclude();
}

}  // namespace hashgrove::cli
