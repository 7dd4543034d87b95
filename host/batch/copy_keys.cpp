#include "host/batch/copy_keys.hpp"

#include "host/batch/hand_over.hpp"
#include "host/batch/provenance.hpp"
#include "host/keys/record.hpp"

namespace hashgrove {
namespace {

/// Throws an InputError if the batch in `to` has been begun with other keys than those of `source`. Batches
/// of equal requests have equal descriptions, so only their keys tell them apart.
void require_begun_from(const KeySource& source, const Folder& to, const BatchDescription& copy) {
  const auto digest_of = [](const v1::KeyRecord& record) {
    return std::hash<std::string>()(record.public_key());
  };
  std::vector<std::size_t> there;
  BatchStore::open(to, copy)->survey([&](const SurveyedKey& key) {
    if (!key.index || !key.record) return;
    there.resize(copy.ids.size());
    there[*key.index] = digest_of(*key.record);
  });
  if (there.empty()) return;
  bool some_match = false;
  bool some_differ = false;
  source.for_each([&](const SurveyedKey& key, const Path& /*file*/) {
    if (key.index && key.record && there[*key.index] != 0)
      (there[*key.index] == digest_of(*key.record) ? some_match : some_differ) = true;
  });
  if (some_match && !some_differ) return;
  throw InputError(
      shown(to.path()) +
          (some_differ ? " has another key for an id of " : " was begun, and has none of the keys of ") +
          shown(source.path()),
      Code::output_taken);
}

/// Nothing if the copies are single keys.
std::optional<BatchDescription> claim_for_copy(const KeySource& source, const Folder& to,
                                               const CopyOrder& order) {
  const BatchDescription* original = holds_batch(to) ? source.description() : source.whole_batch();
  if (original == nullptr) return std::nullopt;
  BatchDescription copy = order.describe ? order.describe(*original) : *original;
  copy.batch.set_command(order.command);
  copy.batch.clear_request_id();
  require_claimable(to, copy);
  copy.batch = claim(to, copy);
  if (source.whole_batch() != nullptr) require_begun_from(source, to, copy);
  return copy;
}

/// Writes records in groups, and makes sure of those that were there before. A group is some loose keys, or
/// one part.
class Copier {
 public:
  Copier(const KeySource& source, const Folder& to, const BatchDescription* description,
         const CopyOrder& order, const Events& events)
      : source_(source),
        to_(to),
        parts_(description != nullptr && description->parts.packed() ? &description->parts : nullptr),
        order_(order),
        events_(events),
        store_(description != nullptr ? BatchStore::open(to, *description, order.sign)
                                      : BatchStore::for_single_keys(to)),
        hand_over_(to, order.ledger_to_leave, events),
        needs_proofs_(description == nullptr || source.whole_batch() == nullptr) {}

  void add(SurveyedKey key, const Path& file) {
    if (!key.record) return;
    try {
      if (order_.transform) key.record = order_.transform(*key.record, file);
    } catch (const InputError& error) {
      events_.report(
          {key.id, Condition::damaged, "cannot " + order_.command + " " + key.source + ": " + error.what()});
      return;
    }
    const v1::KeyRecord& record = *key.record;
    const auto prepare = [&](bool will_write) {
      const auto ids = [&] { return source_.ids_in_part_of(key); };
      source_.is_packed() ? hand_over_.take_from_part(record, file, will_write, parts_ != nullptr, ids)
                          : hand_over_.take_from_file(record, file, will_write);
    };
    if (!group_.empty() && !belongs_to_group(key)) flush();
    if (store_->has_files_of(key)) {
      compare(key, prepare);
      return;
    }
    prepare(true);
    if (needs_proofs_) leave_proof(record, file);
    group_.push_back(record);
    group_index_ = key.index;
    if (parts_ == nullptr && group_.size() == keys_per_sync) flush();
  }

  Copied finish() {
    flush();
    hand_over_.finish();
    return {stored_, hand_over_.unvouched()};
  }

 private:
  [[nodiscard]] std::uint32_t part_of(std::optional<std::uint32_t> index) const {
    return parts_->part_of_index(index.value_or(0));
  }

  [[nodiscard]] bool belongs_to_group(const SurveyedKey& key) const {
    if (parts_ != nullptr) return part_of(key.index) == part_of(group_index_);
    return key.record && key.record->shares_size() == group_[0].shares_size();
  }

  /// Before the key, since a later run could not vouch for what it finds.
  void leave_proof(const v1::KeyRecord& record, const Path& file) {
    if (order_.sign) {
      v1::Statement heading = order_.heading();
      heading.set_batch_id(to_hex(public_random(16)));
      heading.set_batch_count(1);
      StatedKeys keys;
      keys.add(record);
      store_proof_of_key(to_, record,
                         make_proof(keys.listed[0], 0, {}, sign_statement(heading, keys, order_.sign)));
    }
    std::optional<v1::Proof> proof;
    try {
      if (!order_.transform) proof = provenance_.proof_of(record, file);
    } catch (const InputError& error) {
      if (!std::exchange(has_warned_, true))
        events_.warn(std::string("A copy gets no proof of its maker: ") + error.what() + ".");
    }
    if (proof) store_proof_of_key(to_, record, *proof);
  }

  void compare(const SurveyedKey& key, const std::function<void(bool)>& prepare) {
    const auto problem = [&](const SurveyedKey& found) {
      if (found.state == Condition::foreign && order_.command != unpack_command)
        throw InputError(found.problem, Code::output_taken);
      events_.report(found.finding());
    };
    if (store_->holds_copy_of(key, {order_.same, problem, prepare})) ++stored_.earlier;
  }

  void flush() {
    const std::vector<v1::KeyRecord> group = std::exchange(group_, {});
    if (parts_ != nullptr && !group.empty() && group.size() < parts_->places(part_of(group_index_)).size()) {
      const std::string name = part_file_name(part_of(group_index_));
      events_.report(
          {name, Condition::missing,
           shown(to_.path() / name) + " is written whole or not at all, so " +
               counted(group.size(), "sound key") +
               " went unwritten too. Restore the original part, or unpack it and reseal what that gives"});
      return;
    }
    std::set<std::string> written;
    stored_.made += store_
                        ->add(group,
                              [&](const v1::KeyRecord& record) {
                                written.insert(record.id());
                                hand_over_.note_written(record.id());
                                if (events_.on_key) events_.on_key(info_of(record));
                              })
                        .made;
    // Another process has written these meanwhile.
    for (const v1::KeyRecord& record : group) {
      if (!written.contains(record.id()))
        compare({record.id(), group_index_, Condition::good, "", record}, {});
    }
    events_.progress("copying", static_cast<double>(stored_.made + stored_.earlier), source_.count());
  }

  const KeySource& source_;
  const Folder& to_;
  const Parts* parts_;  // if the copies are packed
  const CopyOrder& order_;
  const Events& events_;
  std::unique_ptr<BatchStore> store_;
  HandOver hand_over_;
  bool needs_proofs_;
  Provenance provenance_;
  bool has_warned_ = false;
  std::vector<v1::KeyRecord> group_;
  std::optional<std::uint32_t> group_index_;  // of its last key
  Stored stored_;
};

}  // namespace

void require_copyable_into(const KeySource& source, const Path& to, const std::string& command) {
  source.require_a_key();
  std::error_code unknown;
  if (!is_directory(to, unknown)) return;
  const bool unpacks = command == unpack_command;
  const Path home =
      is_directory(source.path(), unknown) ? source.path() : canonical(source.path(), unknown).parent_path();
  if (!unpacks && equivalent(home, to, unknown))
    throw InputError("the originals are in " + shown(to) + ", and are never replaced", Code::output_taken);
  // Single keys among those of a batch would be strangers to it, or stand in for keys that it has yet to
  // make.
  const Folder folder = Folder::open(to);
  if (holds_batch(folder) &&
      (read_batch_file(folder).command() != command || (!unpacks && source.whole_batch() == nullptr)))
    throw InputError(shown(to) + " holds another batch", Code::output_taken);
}

Copied copy_keys(const KeySource& source, const Path& to, const CopyOrder& order, const Events& events) {
  require_copyable_into(source, to, order.command);
  const Folder folder = Folder::create(to);
  folder.require_writable();
  const std::optional<BatchDescription> description = claim_for_copy(source, folder, order);
  Copier copier(source, folder, description ? &*description : nullptr, order, events);
  source.for_each_sound(std::bind_front(&Copier::add, &copier), [&](const SurveyedKey& key) {
    if (key.state != Condition::receipt_missing || order.command != unpack_command)
      events.report(key.finding());
  });
  Copied copied = copier.finish();
  copied.is_batch = description.has_value();
  if (source.whole_batch() == nullptr || !description) return copied;
  if (!order.transform) copy_statements(source.path(), folder);
  if (copied.made + copied.earlier < source.count()) return copied;
  if (const std::string problem =
          order.sign ? conclude_statement(folder, *description, order.sign, order.heading()) : "";
      !problem.empty())
    events.report(
        {statement_file_name(0), Condition::no_statement, "the copies have no statement: " + problem});
  folder.remove_staged_files();
  return copied;
}

}  // namespace hashgrove
