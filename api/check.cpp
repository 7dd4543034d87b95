// Checking keys: finding what opens them, rebuilding them from their seeds, and the verdict.
#include <cmath>
#include <ranges>

#include "api/key_access.hpp"
#include "api/statement_info.hpp"
#include "hashgrove/batch.hpp"
#include "hashgrove/limits.hpp"
#include "host/base/text.hpp"
#include "host/batch/provenance.hpp"
#include "host/batch/repeated_keys.hpp"
#include "host/engine/engines.hpp"
#include "host/keys/rebuild.hpp"
#include "host/keys/record.hpp"

namespace hashgrove::api {
namespace {

/// Call find_opener_of, prepare, add or report for each key, and conclude.
class Checker {
 public:
  Checker(const KeyAccess& access, const CheckOptions& options, const Events& events)
      : access_(access),
        options_(options),
        events_(events),
        makers_(fingerprints_of_makers(options.makers)),
        recipients_(fingerprints_named(options.recipients, "a recipient")),
        provenance_(makers_, options.proof) {
    result_.checked = access.key;
    result_.expected_makers.assign(makers_.begin(), makers_.end());
  }

  /// `keys` has all the recipients of any key. Null if nothing is at hand.
  const Opener* find_opener_of(SealedKeys keys);
  /// `keys` of those to come can be opened.
  void prepare(const std::vector<ParameterSet>& sets, std::uint64_t keys);
  void add(const SurveyedKey& key, bool can_be_opened);
  /// These three see to who made the keys.
  void examine_batch(const BatchDescription& description);
  void examine(const SurveyedKey& key, const Path& file, bool is_of_a_batch);
  void examine_public_key();
  void report(const std::string& id, Condition state, const std::string& problem);
  CheckResult conclude();

  std::string remedy_for_missing_keys;

 private:
  struct Group {
    std::vector<OpenedKey> keys;
    std::vector<std::string> sources;
  };

  void rebuild_groups();
  void report_of_maker(const std::optional<Finding>& finding);
  void keep(KeyInfo key);
  template <class Fingerprints>
  void examine_recipients(const std::string& id, const Fingerprints& recipients) {
    for (const std::string& one : recipients) {
      if (recipients_.empty() || recipients_.contains(one)) continue;
      report(id, Condition::foreign,
             in_quotes(id) + " is sealed to " + printable(one) + ", who was not named");
      return;
    }
  }
  void conclude_of_maker();

  const KeyAccess& access_;
  const CheckOptions& options_;
  const Events& events_;
  std::set<std::string> makers_;
  std::set<std::string> recipients_;
  Provenance provenance_;
  bool maker_has_failed_ = false;
  bool has_looked_for_statement_ = false;
  std::unique_ptr<Engines> engines_;  // if there are keys to rebuild
  std::optional<Opener> opener_;
  Note why_not_opened_;

  std::uint64_t keys_left_ = 0;
  std::uint64_t to_rebuild_ = 0;
  std::map<std::string, Group> groups_;  // by set
  std::size_t waiting_ = 0;
  std::size_t cached_bytes_ = 0;

  std::uint64_t chosen_ = 0;  // in all
  CheckResult result_;
  std::uint32_t sealed_to_others_ = 0;
  bool any_unmade_ = false;
};

constexpr std::size_t most_findings_kept = 1000;
// Each opened key locks a page of memory, so they are rebuilt a group at a time.
constexpr std::size_t keys_per_group = 1024;
constexpr std::size_t cache_bytes_per_group = std::size_t{64} << 20;

/// Of a key in shares it opens every one that it can, and they must be copies of one key.
OpenedKey open_own_copies(const v1::KeyRecord& record, const Opener& opener) {
  std::optional<OpenedKey> first;
  for (int number = 0; number < record.shares_size(); ++number) {
    const v1::KeyRecord share = share_record(record, number);
    if (!opener.suffices(share)) continue;
    OpenedKey opened = open_key(share, opener);
    if (first && (CRYPTO_memcmp(opened.seed.data(), first->seed.data(), opened.seed.size()) != 0 ||
                  opened.rest.cache().nodes() != first->rest.cache().nodes()))
      throw InputError("its shares hold different seeds or caches");
    if (!first) first = std::move(opened);
  }
  return first ? std::move(*first) : open_key(record, opener);
}

const Opener* Checker::find_opener_of(SealedKeys keys) {
  keys.name = shown(access_.key);
  if (access_.names_identity() || access_.has_passphrase() || !access_.fragments.empty()) {
    const Opener& opener = opener_.emplace(find_opener(access_, keys, events_));
    if (opener.suffices(keys.recipients, keys.quorum)) {
      // Officers come to a check to learn whether their identities work.
      if (const std::vector<std::string> strangers = opener.strangers(keys.recipients, keys.quorum);
          keys.quorum > 0 && !strangers.empty())
        throw InputError("not among the recipients of " + keys.name + ": " + joined(strangers, " and "),
                         Code::identity_needed);
      std::ranges::copy_if(keys.recipients, std::back_inserter(result_.opened_by),
                           std::bind_front(&Opener::speaks_for, &opener));
      return &opener;
    }
    const InputError refusal = opener.refusal(keys.recipients, keys.quorum);
    throw InputError("cannot open " + keys.name + ": " + refusal.what(), refusal);
  }
  OptionalOpener found = offer_to_open(keys, events_);
  opener_ = std::move(found.opener);
  why_not_opened_ = {
      "No key was opened: " + found.why_none + ". Only opening them shows that they can be opened.",
      keys.quorum > 0 ? Code::quorum_needed : Code::identity_needed};
  if (!keys.passphrase_id.empty()) why_not_opened_.fields["passphrase"] = "opens them";
  if (!opener_ && options_.sample.value_or(0) > 0)
    throw InputError("rebuilding a sample needs an identity or a passphrase that opens " + keys.name,
                     why_not_opened_.code, why_not_opened_.fields);
  return opener_ ? &*opener_ : nullptr;
}

void Checker::prepare(const std::vector<ParameterSet>& sets, std::uint64_t keys) {
  const Hardware& hardware = options_.hardware;
  keys_left_ = keys;
  chosen_ = to_rebuild_ = std::min(options_.sample.value_or(keys), keys);
  if (opener_ && to_rebuild_ > 0) {
    const std::uint64_t most_work =
        to_rebuild_ * std::ranges::max(sets, {}, &ParameterSet::key_work).key_work();
    engines_ = std::make_unique<Engines>(hardware.backend,
                                         BackendOptions{.threads = hardware.threads, .work = most_work},
                                         CheckLevel::sample, events_);
    engines_->for_kind(sets.at(0).kind);
    events_.progress("rebuilding", 0, chosen_);
  } else if (hardware.backend != "auto") {
    // A misspelt or missing one is an error even when it is not needed.
    open_backend(hardware.backend);
  }
}

void Checker::add(const SurveyedKey& key, bool can_be_opened) {
  end_if_stopped(events_.should_stop);
  // Selection sampling: every key is as likely to be chosen as any other.
  const bool chosen = can_be_opened && to_rebuild_ > 0 && random_below(keys_left_--) < to_rebuild_;
  if (key.state != Condition::good) report(key.id, key.state, key.problem);
  if (key.index) ++result_.keys;
  if (key.record && key.state == Condition::good) keep(info_of(*key.record));
  if (key.record && !can_be_opened) ++sealed_to_others_;
  if (!key.record || !opener_ || !can_be_opened) return;

  try {
    OpenedKey opened = open_own_copies(*key.record, *opener_);
    ++result_.opened;
    if (chosen) {
      --to_rebuild_;
      cached_bytes_ += opened.rest.cache().nodes().size();
      Group& group = groups_[key.record->params()];
      group.keys.push_back(std::move(opened));
      group.sources.push_back(key.source);
      ++waiting_;
    }
  } catch (const InputError& error) {
    // That says nothing about the key.
    if (error.code == Code::wrong_fragment)
      throw InputError("cannot open " + key.source + ": " + error.what(), error);
    report(key.id, Condition::damaged, "cannot use " + key.source + ": " + error.what());
  }
  if (waiting_ == keys_per_group || cached_bytes_ >= cache_bytes_per_group) rebuild_groups();
}

void Checker::report(const std::string& id, Condition state, const std::string& problem) {
  ++result_.problems[name_of(state)];
  any_unmade_ = any_unmade_ || state == Condition::missing;
  if (result_.first_findings.size() < most_findings_kept)
    result_.first_findings.push_back({id, state, problem});
  events_.report({id, state, problem});
}

void Checker::keep(KeyInfo key) {
  if (result_.first_keys.size() < most_keys_listed) result_.first_keys.push_back(std::move(key));
}

void Checker::report_of_maker(const std::optional<Finding>& finding) {
  has_looked_for_statement_ = true;
  if (!finding) return;
  maker_has_failed_ = true;
  report(finding->id, finding->condition, finding->problem);
}

void Checker::examine_batch(const BatchDescription& description) {
  if (options_.proof) throw InputError("a proof is for one key, and not for a batch", Code::id_needed);
  has_looked_for_statement_ = true;
  for (const Finding& finding : provenance_.examine_batch(access_.key, description)) report_of_maker(finding);
}

void Checker::examine(const SurveyedKey& key, const Path& file, bool is_of_a_batch) {
  if (!key.record) return;
  examine_recipients(key.id, key.record->recipients());
  const std::optional<Finding> finding = provenance_.examine(*key.record, file);
  if (finding || is_of_a_batch || options_.proof || !options_.makers.empty()) report_of_maker(finding);
}

void Checker::examine_public_key() {
  v1::StatedKey stated;
  report_of_maker(provenance_.examine_public(access_.key, stated));
  result_.keys = 1;
  examine_recipients(stated.id(), stated.recipients());
  if (!maker_has_failed_)
    keep({stated.id(), stated.params(), from_hex(stated.public_key()).value_or(Bytes())});
}

void Checker::conclude_of_maker() {
  for (const auto& [name, statement] : provenance_.statements())
    result_.statements.push_back(statement_info(statement));
  const bool lacks_statement = result_.problems.contains(name_of(Condition::no_statement));
  if (result_.statements.empty() && (!maker_has_failed_ || lacks_statement)) {
    if (has_looked_for_statement_ && !lacks_statement)
      events_.note("The batch has no statement, so nothing shows who made it.");
  } else if (maker_has_failed_ || (!options_.makers.empty() && !result_.ok())) {
    result_.maker = MakerVerdict::failed;
  } else if (options_.makers.empty()) {
    result_.maker = MakerVerdict::unchecked;
    events_.note("It has a statement, but anyone can sign one, and whose it is was not checked.",
                 Code::maker_unchecked, {{"signer", "unchecked"}});
  } else {
    result_.maker = MakerVerdict::verified;
    if (recipients_.empty() && !result_.statements[0].tenant.empty())
      events_.note("A server signs for any of its tenants, and who can open these keys was not checked.",
                   Code::maker_unchecked, {{"recipients", "unchecked"}});
  }
}

CheckResult Checker::conclude() {
  rebuild_groups();
  result_.could_open = opener_.has_value();
  if (opener_) {
    for (const auto& [source, cause] : opener_->wrong_fragments())
      report(source, Condition::damaged, "the " + cause);
  }
  conclude_of_maker();
  if (result_.ok() && !opener_ && !why_not_opened_.text.empty())
    events_.note(why_not_opened_.text, why_not_opened_.code, why_not_opened_.fields);
  if (opener_ && sealed_to_others_ > 0)
    events_.note("Sealed to others, and so not opened: " + counted(sealed_to_others_, "key") + ".");
  if (any_unmade_ && !remedy_for_missing_keys.empty()) events_.note(remedy_for_missing_keys);
  return result_;
}

void Checker::rebuild_groups() {
  for (const auto& [name, group] : std::exchange(groups_, {})) {
    const ParameterSet set = find_parameter_set(name);
    const std::vector<std::string> problems =
        rebuild_keys(engines_->for_kind(set.kind), set, group.keys, [&](std::uint64_t leaves) {
          const double keys = std::ldexp(static_cast<double>(leaves), -static_cast<int>(set.tree_height()));
          events_.progress("rebuilding", static_cast<double>(result_.rebuilt) + keys, chosen_);
        });
    for (std::size_t i = 0; i < group.keys.size(); ++i) {
      if (problems[i].empty()) continue;
      report(group.keys[i].rest.id(), Condition::damaged,
             "cannot use " + group.sources[i] + ": " + problems[i]);
    }
    result_.rebuilt += group.keys.size();
    if (const std::string used = engines_->for_kind(set.kind).backend().name();
        std::ranges::count(result_.backends, used) == 0)
      result_.backends.push_back(used);
  }
  waiting_ = cached_bytes_ = 0;
}

/// Officers of different shares can be a quorum of all recipients, and still open nothing.
[[noreturn]] void refuse_short_quorum(const KeySource& source, const Opener& opener,
                                      const std::vector<std::vector<std::string>>& copies, unsigned quorum) {
  const InputError refusal = opener.refusal(
      std::ranges::max(copies, {},
                       [&](const std::vector<std::string>& copy) {
                         return std::ranges::count_if(copy, std::bind_front(&Opener::speaks_for, &opener));
                       }),
      quorum);
  throw InputError("cannot open any share of " + shown(source.path()) + ": " + refusal.what(), refusal);
}

void check_batch(const KeySource& source, const BatchDescription& description, Checker& checker) {
  const v1::Batch& batch = description.batch;
  checker.remedy_for_missing_keys = "Run the batch's " + printable(batch.command()) +
                                    " command again to finish it" +
                                    (batch.request_id().empty() ? "." : ", if the server still has its job.");
  std::vector<std::string> recipients = description.own_recipients;
  std::erase(recipients, "");
  recipients.insert(recipients.end(), batch.recipients().begin(), batch.recipients().end());
  const Opener* opener = checker.find_opener_of({"", recipients, batch.passphrase_id(), batch.quorum()});
  // A batch with a quorum has no keys with recipients of their own.
  const auto suffices = [&](const auto& copy) {
    return opener != nullptr && opener->suffices(copy, batch.quorum());
  };
  const bool opens_all = batch.quorum() == 0
                             ? suffices(batch.recipients())
                             : std::ranges::any_of(description.recipients_of_copies(0), suffices);
  if (opener != nullptr && batch.quorum() > 0 && !opens_all)
    refuse_short_quorum(source, *opener, description.recipients_of_copies(0), batch.quorum());
  const auto opens = [&](std::uint32_t index) {
    return opens_all || (opener != nullptr && opener->speaks_for(description.own_recipient(index)));
  };
  checker.prepare(description.sets, static_cast<std::uint64_t>(std::ranges::count_if(
                                        std::views::iota(0U, description.ids.size()), opens)));

  checker.examine_batch(description);
  RepeatedKeys repeats;
  source.for_each([&](const SurveyedKey& key, const Path& file) {
    checker.examine(key, file, true);
    checker.add(key, key.index && opens(*key.index));
    if (key.index && key.record) repeats.add(as_bytes(key.record->public_key()), *key.index);
  });
  for (const auto& [first, second] : repeats.find()) {
    const std::string id = description.ids.at(second);
    checker.report(
        id, Condition::duplicate,
        in_quotes(id) + " has the public key of " + in_quotes(description.ids.at(first)) + "; use neither");
  }
}

bool can_open(const Opener* opener, const v1::KeyRecord& record) {
  const auto opens = [&](const auto& copy) { return opener->suffices(copy.recipients(), record.quorum()); };
  return opener != nullptr &&
         (record.shares().empty() ? opens(record) : std::ranges::any_of(record.shares(), opens));
}

void check_single_keys(const KeySource& source, Checker& checker) {
  std::set<std::string> recipients;
  std::set<std::string> set_names;
  SealedKeys sealed{};
  source.for_each([&](const SurveyedKey& key, const Path& /*file*/) {
    if (!key.record) return;
    if (set_names.empty()) sealed.passphrase_id = passphrase_id_of(*key.record);
    sealed.quorum = set_names.empty() ? key.record->quorum() : std::min(sealed.quorum, key.record->quorum());
    set_names.insert(key.record->params());
    recipients.insert(key.record->recipients().begin(), key.record->recipients().end());
  });
  const Opener* opener = nullptr;
  if (!set_names.empty()) {
    sealed.recipients.assign(recipients.begin(), recipients.end());
    opener = checker.find_opener_of(sealed);
    std::uint64_t to_open = 0;
    source.for_each([&](const SurveyedKey& key, const Path& /*file*/) {
      to_open += key.record && can_open(opener, *key.record) ? 1 : 0;
    });
    std::vector<ParameterSet> sets;
    std::ranges::transform(set_names, std::back_inserter(sets), find_parameter_set);
    checker.prepare(sets, to_open);
  }
  std::set<std::string> ids;
  source.for_each([&](SurveyedKey key, const Path& file) {
    checker.examine(key, file, false);
    if (key.state != Condition::receipt_wrong) key.index = 0;
    if (key.record && !ids.insert(key.id).second)
      checker.report(key.id, Condition::duplicate,
                     key.source + " is a further record for " + in_quotes(key.id));
    checker.add(key, key.record && can_open(opener, *key.record));
  });
}

}  // namespace

CheckResult check(const KeyAccess& keys, const CheckOptions& options, const Events& events) {
  return guarded([&, events = stoppable(shielded(events, keys.warn))] {
    // A folder that has lost its batch.json must not pass for complete.
    if (std::error_code unknown; !keys.id && is_directory(keys.key, unknown))
      require_batch(Folder::open(keys.key));
    Checker checker(keys, options, events);
    if (keys.key.extension() == ".proof" ||
        (keys.key.extension() == ".pub" && (options.proof || !options.makers.empty()))) {
      checker.examine_public_key();
      return checker.conclude();
    }
    const KeySource source = source_of(keys);
    if (const BatchDescription* batch = source.whole_batch()) {
      check_batch(source, *batch, checker);
    } else {
      check_single_keys(source, checker);
      if (source.is_packed() && !keys.id)
        events.note("A part alone does not show whether it has all of its keys; its batch folder does.");
    }
    return checker.conclude();
  });
}

}  // namespace hashgrove::api
