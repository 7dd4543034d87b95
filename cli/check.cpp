#include <map>
#include <ranges>
#include <set>

#include "cli/commands.hpp"
#include "cli/opening.hpp"
#include "cli/shared.hpp"
#include "host/backends.hpp"
#include "host/batch/part_survey.hpp"
#include "host/batch/repeated_keys.hpp"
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

// A batch that has hardly begun, or whose parts were taken away, would otherwise print a line for each id.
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
  Checker(const CheckOptions& options, Console& console)
      : options_(options), console_(console), engines_(options.backend, CheckLevel::sample, console) {}

  /// Finds the identity, among all the `recipients` of any key. Returns its fingerprint, if there is one.
  std::optional<std::string> find_identity(const std::vector<std::string>& recipients,
                                           const std::string& passphrase_id) {
    const SealedKeys keys{options_.target, recipients, passphrase_id};
    if (options_.identity || options_.passphrase.given()) {
      const std::string& fingerprint = identity_.emplace(find_opener(options_, keys, console_)).fingerprint();
      if (std::ranges::count(recipients, fingerprint) > 0) return fingerprint;
      throw InputError(shown(options_.target) + " is not sealed to the identity " +
                       shown(options_.identity.value_or(default_identity_path())) + " (" + fingerprint +
                       ") but to " +
                       (recipients.size() > limits::recipients ? counted(recipients.size(), "other")
                                                               : printable(joined(recipients, " and "))));
    }
    OptionalOpener offered = offer_to_open(keys, console_);
    identity_ = std::move(offered.identity);
    const std::string remedy =
        passphrase_id.empty() ? "their --identity" : "--passphrase or --passphrase-file";
    why_not_opened_ = offered.why_none + ". To be sure that they can be, give " + remedy;
    if (!identity_ && options_.sample.value_or(0) > 0)
      throw InputError("--sample needs an identity or a passphrase that opens " + shown(options_.target) +
                       "; give " + remedy);
    return identity_ ? std::optional(identity_->fingerprint()) : std::nullopt;
  }

  /// `keys` of those to come are the identity's.
  void prepare(const std::vector<ParameterSet>& sets, std::uint64_t keys) {
    keys_left_ = keys;
    to_rebuild_ = std::min(options_.sample.value_or(keys), keys);
    if (identity_ && to_rebuild_ > 0) {
      engines_.for_kind(sets.at(0).kind);
      for (const ParameterSet& set : sets) tallest_ = std::max(tallest_, set.tree_height());
      bar_.emplace(console_, to_rebuild_, tallest_);
    } else if (options_.backend.name != "auto") {
      // A misspelt or missing one is an error even when it is not needed.
      open_backend(options_.backend.name);
    }
  }

  void add(const SurveyedKey& key, bool is_the_identitys) {
    // Selection sampling: every key is as likely to be chosen as any other.
    const bool chosen = is_the_identitys && to_rebuild_ > 0 && random_below(keys_left_--) < to_rebuild_;
    if (key.state != KeyState::good) report(key.id, key.state, key.problem);
    if (key.index) ++keys_;
    if (key.record && !is_the_identitys) ++sealed_to_others_;
    if (!key.record || !identity_ || !is_the_identitys) return;

    try {
      OpenedKey opened = open_own_copies(*key.record, *identity_);
      ++opened_;
      if (chosen) {
        --to_rebuild_;
        cached_bytes_ += opened.rest.cache().nodes().size();
        Group& group = groups_[key.record->params()];
        group.keys.push_back(std::move(opened));
        group.sources.push_back(key.source);
        ++waiting_;
      }
    } catch (const InputError& error) {
      report(key.id, KeyState::damaged, "cannot use " + key.source + ": " + error.what());
    }
    if (waiting_ == keys_per_group || cached_bytes_ >= cache_bytes_per_group) rebuild_groups();
  }

  void report(const std::string& id, KeyState state, const std::string& problem) {
    const bool comes_in_crowds = name_of(state) == "missing" || state == KeyState::taken_away;
    const bool one_too_many = ++problems_[name_of(state)] > most_missing_named && comes_in_crowds;
    any_unmade_ = any_unmade_ || state == KeyState::missing;
    console_.result({{"id", id}, {"state", name_of(state)}, {"problem", problem}},
                    one_too_many ? "" : problem);
  }

  Exit conclude() {
    rebuild_groups();
    bar_.reset();
    const bool sound = problems_.empty();
    console_.result({{"ok", sound}, {"keys", keys_}, {"opened", opened_}, {"rebuilt", rebuilt_}}, verdict());
    if (sound && !identity_) console_.say("No key was opened: " + why_not_opened_ + ".");
    if (identity_ && sealed_to_others_ > 0)
      console_.say("Sealed to others, and so not opened: " + counted(sealed_to_others_, "key") + ".");
    if (any_unmade_) console_.say(remedy_for_missing_keys);
    return sound ? Exit::done : Exit::answer_is_no;
  }

  std::string remedy_for_missing_keys;

 private:
  struct Group {
    std::vector<OpenedKey> keys;
    std::vector<std::string> sources;
  };

  void rebuild_groups() {
    for (const auto& [name, group] : std::exchange(groups_, {})) {
      const ParameterSet set = find_parameter_set(name);
      const std::vector<std::string> problems =
          rebuild_keys(engines_.for_kind(set.kind), set, group.keys, [&](std::uint64_t leaves) {
            if (bar_)
              bar_->update((std::uint64_t{rebuilt_} << tallest_) +
                           (leaves << (tallest_ - set.tree_height())));
          });
      for (std::size_t i = 0; i < group.keys.size(); ++i) {
        if (problems[i].empty()) continue;
        report(group.keys[i].rest.id(), KeyState::damaged,
               "cannot use " + group.sources[i] + ": " + problems[i]);
      }
      rebuilt_ += static_cast<std::uint32_t>(group.keys.size());
    }
    waiting_ = cached_bytes_ = 0;
  }

  [[nodiscard]] std::string verdict() const {
    std::vector<std::string> findings;
    for (const auto& [state, count] : problems_) {
      findings.push_back(std::to_string(count) + " " + state);
      std::ranges::replace(findings.back(), '_', ' ');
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
  Engines engines_;
  std::optional<Identity> identity_;
  std::string why_not_opened_;
  unsigned tallest_ = 0;
  std::optional<ProgressBar> bar_;

  std::uint64_t keys_left_ = 0;
  std::uint64_t to_rebuild_ = 0;
  std::map<std::string, Group> groups_;  // by set
  std::size_t waiting_ = 0;
  std::size_t cached_bytes_ = 0;

  std::uint32_t keys_ = 0;
  std::uint32_t opened_ = 0;
  std::uint32_t rebuilt_ = 0;
  std::uint32_t sealed_to_others_ = 0;
  std::map<std::string, std::uint64_t> problems_;
  bool any_unmade_ = false;
};

void check_batch(const Path& path, Checker& checker) {
  const Folder folder = Folder::open(path);
  const BatchDescription description = read_description(folder);
  const v1::Batch& batch = description.batch;
  checker.remedy_for_missing_keys = "Run the batch's " + printable(batch.command()) +
                                    " command again to finish it" +
                                    (batch.request_id().empty() ? "." : ", if the server still has its job.");
  std::vector<std::string> recipients = description.own_recipients;
  std::erase(recipients, "");
  recipients.insert(recipients.end(), batch.recipients().begin(), batch.recipients().end());
  const std::optional<std::string> identity = checker.find_identity(recipients, batch.passphrase_id());
  const bool opens_all = identity && std::ranges::count(batch.recipients(), *identity) > 0;
  const auto opens = [&](std::uint32_t index) {
    return opens_all || description.own_recipient(index) == identity;
  };
  checker.prepare(description.sets, static_cast<std::uint64_t>(std::ranges::count_if(
                                        std::views::iota(0U, description.ids.size()), opens)));

  RepeatedKeys repeats;
  survey(folder, description, [&](const SurveyedKey& key) {
    checker.add(key, key.index && opens(*key.index));
    if (key.index && key.record) repeats.add(as_bytes(key.record->public_key()), *key.index);
  });
  for (const auto& [first, second] : repeats.find()) {
    const std::string id = description.ids.at(second);
    checker.report(
        id, KeyState::duplicate,
        in_quotes(id) + " has the public key of " + in_quotes(description.ids.at(first)) + "; use neither");
  }
}

/// `for_each_key` is gone through twice.
void check_loose_keys(const std::function<void(const SurveyVisitor&)>& for_each_key, Checker& checker) {
  std::map<std::string, std::uint64_t> keys_of_recipient;
  std::set<std::string> set_names;
  std::string passphrase_id;
  for_each_key([&](const SurveyedKey& key) {
    if (!key.record) return;
    if (set_names.empty()) passphrase_id = passphrase_id_of(*key.record);
    set_names.insert(key.record->params());
    for (const std::string& fingerprint :
         std::set<std::string>(key.record->recipients().begin(), key.record->recipients().end()))
      ++keys_of_recipient[fingerprint];
  });
  std::optional<std::string> identity;
  if (!set_names.empty()) {
    const auto recipients = std::views::keys(keys_of_recipient);
    identity = checker.find_identity({recipients.begin(), recipients.end()}, passphrase_id);
    std::vector<ParameterSet> sets;
    std::ranges::transform(set_names, std::back_inserter(sets), find_parameter_set);
    checker.prepare(sets, identity ? keys_of_recipient.at(*identity) : 0);
  }

  std::set<std::string> ids;
  for_each_key([&](SurveyedKey key) {
    key.index = 0;
    if (key.record && !ids.insert(key.id).second)
      checker.report(key.id, KeyState::duplicate,
                     key.source + " is a further record for " + in_quotes(key.id));
    checker.add(key, key.record && identity && std::ranges::count(key.record->recipients(), *identity) > 0);
  });
}

void check_key(const Path& path, Checker& checker) {
  const Bytes saved = read_file(path, limits::record_bytes);
  SurveyedKey key{path.stem(), 0, KeyState::good};
  key.source = shown(path);
  try {
    key.record = parse_record(saved);
    key.id = key.record->id();
  } catch (const OtherKindOfFile& error) {
    throw InputError("cannot use " + shown(path) + ": " + error.what());
  } catch (const InputError& error) {
    key.state = KeyState::damaged;
    key.problem = "cannot use " + shown(path) + ": " + error.what();
  }
  check_loose_keys([&](const SurveyVisitor& visit) { visit(key); }, checker);
}

}  // namespace

Exit run(const CheckOptions& options, Console& console) {
  Checker checker(options, console);
  std::error_code unreadable;
  if (std::filesystem::is_directory(options.target, unreadable)) {
    check_batch(options.target, checker);
  } else if (const Path part = options.target;
             part.extension() == ".jsonl" && is_regular_file(part, unreadable) && !is_empty(part)) {
    check_loose_keys([&](const SurveyVisitor& visit) { for_each_record(part, visit); }, checker);
    console.say("A part alone does not show whether it has all of its keys; its batch folder does.");
  } else {
    check_key(options.target, checker);
  }
  return checker.conclude();
}

}  // namespace hashgrove::cli
