// Certificate requests for one key or for a whole batch.
#include "api/key_access.hpp"
#include "hashgrove/pki.hpp"
#include "host/base/group_writer.hpp"
#include "host/base/text.hpp"
#include "host/batch/reseal.hpp"
#include "host/keys/record.hpp"
#include "host/ledger/group_signer.hpp"
#include "host/pki/issuing.hpp"

namespace hashgrove::api {
namespace {

class RequestMaker {
 public:
  RequestMaker(const KeyAccess& keys, const RequestOptions& options, const Events& events)
      : keys_(keys),
        options_(options),
        events_(events),
        subject_(options.names.subject),
        source_(source_of(keys)) {
    source_.require_a_key();
    const Path extension = nonempty(options.out, "the requests").extension();
    is_one_file_ = extension == ".csr" || extension == ".pem" || extension == ".req";
    if (is_one_file_ && source_.count() > 1)
      throw InputError("the requests of several keys need a folder to go to", Code::id_needed);
  }

  CopyResult run() {
    require_names_for_all();
    const Opener opener = find_opener_of_all();
    GroupSigner signer(opener, ledger_at(keys_.ledger), options_.unused, options_.hardware);
    const Folder folder = is_one_file_ ? Folder::create_for(options_.out) : Folder::create(options_.out);
    folder.require_writable();
    GroupWriter files(folder);
    const auto add = [&](const SurveyedKey& key, const Path& file) {
      if (!key.record) return;
      // The keys of a group share one record of their use in their part.
      if (!tasks_.empty() && (is_full() || (source_.is_packed() && tasks_[0].key.path() != file)))
        flush(signer, files);
      try {
        take(StoredKey(file, *key.record), folder);
      } catch (const InputError& error) {
        fail(key.id, error);
      }
    };
    source_.for_each_sound(add, [&](const SurveyedKey& key) {
      if (key.state != Condition::public_key_missing && key.state != Condition::receipt_missing)
        fail(key.id, InputError(key.problem), key.state);
    });
    flush(signer, files);
    result_.left = source_.count() - result_.written - result_.earlier;
    return result_;
  }

 private:
  /// So that a batch is not half done when an id proves too long for its place.
  void require_names_for_all() const {
    const auto try_names = [&](const std::string& id) {
      std::ignore = subject_.for_id(id);
      alternative_names(options_.names.alternatives, id);
    };
    if (const BatchDescription* batch = source_.whole_batch()) {
      for (std::uint32_t index = 0; index < batch->ids.size(); ++index) try_names(batch->ids.at(index));
      if (!batch->batch.shares().empty())
        throw InputError(
            "its keys are in shares, which sign only from their own files; give a share's folder");
    } else {
      source_.for_each([&](const SurveyedKey& key, const Path& /*file*/) {
        if (key.record) try_names(key.id);
      });
    }
    if (source_.count() > 1 && !subject_.has_id())
      events_.warn("The subject has no {id}, so all keys get the same one.");
  }

  [[nodiscard]] Opener find_opener_of_all() const {
    const SourceOwners owners(source_);
    std::set<std::string> recipients;
    for (const auto& [some, quorum] : owners.copies) recipients.insert(some.begin(), some.end());
    const SealedKeys sealed{
        shown(keys_.key), {recipients.begin(), recipients.end()}, owners.passphrase_id, owners.quorum};
    Opener opener = find_opener(keys_, sealed, events_);
    if (std::ranges::any_of(owners.copies,
                            [&](const auto& copy) { return opener.suffices(copy.first, copy.second); }))
      return opener;
    const InputError refusal = opener.refusal(sealed.recipients, sealed.quorum);
    throw InputError("cannot open " + sealed.name + ": " + refusal.what(), refusal);
  }

  [[nodiscard]] std::string name_for(const std::string& id) const {
    return is_one_file_ ? options_.out.filename().native() : id + ".csr";
  }

  /// A kill costs each key of a group an index, and each holds its tree cache meanwhile.
  [[nodiscard]] bool is_full() const { return tasks_.size() == 256 || held_bytes_ > std::size_t{16} << 20; }

  void take(StoredKey key, const Folder& folder) {
    const std::string& id = key.record().id();
    const PublicKey published = published_key(key.record(), options_.prehash);
    ToBeSigned draft = draft_request(published, subject_.for_id(id).get(),
                                     alternative_names(options_.names.alternatives, id).get());
    if (const Path file = folder.path() / name_for(id); name_is_taken(file)) {
      std::error_code unknown;
      const std::optional<SignedObject> earlier =
          is_regular_file(file, unknown) ? std::optional(SignedObject::read(file)) : std::nullopt;
      if (!earlier || !std::ranges::equal(earlier->contents(), draft.contents) ||
          !earlier->verify({published}).valid)
        throw InputError(shown(file) + " exists, and is not this request", Code::output_taken);
      ++result_.earlier;
      return;
    }
    held_bytes_ += key.record().ByteSizeLong() + key.set().signature_bytes;
    tasks_.push_back({std::move(key), Message::holding(draft.contents), {.form = form_of(published)}});
    drafts_.push_back(std::move(draft));
  }  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of what a std::function owns

  void flush(GroupSigner& signer, GroupWriter& files) {
    events_.progress("signing", static_cast<double>(result_.written + result_.earlier), source_.count());
    end_if_stopped(events_.should_stop);
    signer.sign(tasks_);
    for (std::size_t i = 0; i < tasks_.size(); ++i) {
      const v1::KeyRecord& record = tasks_[i].key.record();
      if (tasks_[i].refusal) continue;
      files.add(name_for(record.id()), as_bytes(drafts_[i].pem_with(tasks_[i].signature.bytes)));
      files.then([this, key = info_of(record)] {
        ++result_.written;
        if (events_.on_key) events_.on_key(key);
      });
    }
    files.flush();
    for (const GroupTask& task : std::exchange(tasks_, {})) {
      if (task.refusal) fail(task.key.record().id(), *task.refusal);
    }
    drafts_.clear();
    held_bytes_ = 0;
  }

  void fail(const std::string& id, const InputError& error, Condition condition = Condition::refused) {
    // What keeps one key from signing until the caller vouches for it, keeps them all.
    const bool is_unvouched = error.code == Code::key_inactive && !options_.unused;
    if (is_unvouched) throw InputError(error.what(), Code::key_use_unknown);
    if (!events_.on_finding || source_.count() == 1) throw InputError(error.what(), error);
    ++result_.problems;
    events_.report({id, condition, error.what()});
  }

  const KeyAccess& keys_;
  const RequestOptions& options_;
  const Events& events_;
  SubjectPattern subject_;
  KeySource source_;
  bool is_one_file_ = false;
  std::vector<GroupTask> tasks_;
  std::vector<ToBeSigned> drafts_;  // for each of those
  std::size_t held_bytes_ = 0;
  CopyResult result_;
};

}  // namespace

CopyResult make_requests(const KeyAccess& keys, const RequestOptions& options, const Events& events) {
  return guarded(
      [&, events = shielded(events, keys.warn)] { return RequestMaker(keys, options, events).run(); });
}

}  // namespace hashgrove::api
