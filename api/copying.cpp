// The operations that write keys into another folder.
#include <format>
#include "api/key_access.hpp"
#include "api/sealing_passphrase.hpp"
#include "host/batch/reseal.hpp"

namespace hashgrove::api {
namespace {

CopyResult copy_all(const KeySource& source, const Path& out, const CopyOrder& order, const Events& events) {
  end_if_stopped(events.should_stop);
  std::uint64_t problems = 0;
  std::string first_problem;
  Events counting = stoppable(events);
  counting.on_finding = [&](const Finding& finding) {
    if (problems++ == 0) first_problem = finding.problem;
    events.report(finding);
  };
  const Copied copied = copy_keys(source, nonempty(out, "the folder for the copies"), order, counting);
  if (problems > 0 && !events.on_finding) throw InputError(first_problem);
  return {copied.made, copied.earlier,   source.count() - copied.made - copied.earlier,
          problems,    copied.unvouched, copied.is_batch};
}

CopyResult unpack_keys(const Path& from, const std::vector<std::string>& ids, const Path& out,
                       const Events& events) {
  std::error_code unknown;
  if (is_directory(from, unknown)) {
    if (!is_packed_batch(Folder::open(from)))
      throw InputError(shown(from) + " is not packed: its keys are files already", Code::not_packed);
  } else {
    open_to_read(from);
    if (!is_regular_file(from, unknown)) throw InputError(shown(from) + " is not a folder or a plain file");
    if (from.extension() == ".key")
      throw InputError(shown(from) + " is not packed: it is one key's file already", Code::not_packed);
  }
  const auto as_loose = [](const BatchDescription& original) {
    v1::Batch batch = original.batch;
    batch.clear_part_sizes();
    return BatchDescription(original, batch);
  };
  return copy_all(KeySource(from, ids, true), out, {.command = unpack_command, .describe = as_loose}, events);
}

void require_new_owners(const KeySource& source, std::size_t shares, const ResealOptions& options) {
  const std::size_t named = options.share_recipients.size();
  if (named > 0 && shares == 0)
    throw InputError(shown(source.path()) + " is not in shares, and resealing cannot cut a key into them",
                     Code::wrong_shares);
  if (named != shares) {
    throw InputError(shown(source.path()) + " is in " + counted(shares, "share") +
                         ", so it needs a recipient for each. Or reseal one share alone, from its folder",
                     Code::wrong_shares);
  }
  if (named == 0 && options.recipients.empty() && !options.passphrase && !options.ask_passphrase)
    throw InputError("say who is to open the new copies", Code::recipient_needed);
}

Opener opener_of_all(const KeySource& source, const SourceOwners& owners, const KeyAccess& access,
                     const Events& events) {
  const std::string name = shown(source.path());
  if (owners.openers.empty() && access.more_identities.empty() && access.fragments.empty()) {
    throw InputError("no one identity or passphrase opens all of " + name +
                     " (a passphrase has another salt in each run that "
                     "seals to it); reseal each owner's keys or share on their own");
  }
  Opener opener = find_opener(access, {name, owners.openers, owners.passphrase_id, owners.quorum}, events);
  for (const auto& [recipients, quorum] : owners.copies) {
    if (opener.suffices(recipients, quorum)) continue;
    const InputError refusal = opener.refusal(recipients, quorum);
    throw InputError("what was given does not open all of " + name + ": " + refusal.what(), refusal);
  }
  return opener;
}

/// A maker that signed for whatever it was given would vouch for a key that had been swapped.
Provenance provenance_for(const KeySource& source, const Maker* maker, const ResealOptions& options) {
  if (maker == nullptr && !options.earlier_makers.empty())
    throw InputError("there is an earlier maker, but none to sign for the copies", Code::bad_usage);
  if (maker == nullptr) return Provenance();
  std::set<std::string> trusted = fingerprints_of_makers(options.earlier_makers);
  trusted.insert(maker->fingerprint());
  Provenance provenance(std::move(trusted));
  const auto refuse = [&](const Finding& finding) {
    throw InputError("a maker signs only for keys whose origin it has checked, and " + finding.problem,
                     Code::no_statement,
                     finding.condition == Condition::other_maker ? Fields{{"earlier_maker", "needed"}}
                                                                 : Fields{{"maker", "given"}});
  };
  if (const BatchDescription* batch = source.whole_batch()) {
    for (const Finding& finding : provenance.examine_batch(source.path(), *batch)) {
      if (finding.condition != Condition::not_in_statement) refuse(finding);
    }
  } else {
    source.for_each([&](const SurveyedKey& key, const Path& file) {
      if (const auto finding = key.record ? provenance.examine(*key.record, file) : std::nullopt)
        refuse(*finding);
    });
  }
  return provenance;
}

bool has_evidence(const KeySource& source) {
  std::error_code unknown;
  const Path folder = is_directory(source.path(), unknown) ? source.path() : source.path().parent_path();
  return exists(folder / statement_file_name(0), unknown) ||
         exists(Path(source.path()).replace_extension(".proof"), unknown);
}

CopyResult reseal_keys(const KeyAccess& access, const Path& out, const ResealOptions& options,
                       const Events& events) {
  SealingPassphrase passphrase(options, out, events);
  const KeySource source = source_of(access);
  require_copyable_into(source, out, reseal_command);
  if (access.id) key_of(access);  // It says why that key cannot be had.
  const SourceOwners earlier(source);
  require_new_owners(source, earlier.shares, options);
  if (earlier.quorum > 0 && !options.quorum) {
    throw InputError(
        std::format("it takes {} together to open {}, so say how many it is to take for the copies",
                    counted(earlier.quorum, "recipient"), shown(source.path())),
        Code::invalid_quorum, {{"quorum", "needed"}});
  }
  const std::vector<Recipients> named = with_quorum(
      load_recipients(options.recipients, options.share_recipients), options.quorum, passphrase.is_wanted());
  const auto maker = options.maker ? std::make_unique<const Maker>(*options.maker, events) : nullptr;
  Provenance provenance = provenance_for(source, maker.get(), options);
  const Opener opener = opener_of_all(source, earlier, access, events);
  const std::optional<PassphraseKey> key = passphrase.key_for(passphrase_id_of_copies(source, out));
  const std::vector<Recipients> copies = with_passphrase(named, key);
  const Owners owners(copies);
  for (const std::string& fingerprint : owners.fingerprints())
    events.note("Recipient: " + recipient_text(fingerprint, key ? key->id_text() : "", owners.files()));

  if (owners.quorum() > 0)
    events.note("Quorum: it takes any " + counted(owners.quorum(), "recipient") +
                " together to open a copy.");
  if (maker) events.note("Maker: " + maker->text());
  const CopyResult result = copy_all(source, out, resealing(opener, owners, maker.get(), provenance), events);
  if (!maker && has_evidence(source))
    events.warn("The statement of the originals does not cover the copies, so nothing shows who made those.",
                Code::no_statement, {{"maker_to_sign", "needed"}});
  events.note(
      "The originals are untouched, so this revokes nothing: whoever could open them, or a backup, still "
      "can. If that secret has leaked, make new keys.");
  if (earlier.any_stateful) {
    events.note(
        "To a ledger, a key and its new copy are one key, so sign through the same ledger as before. Of a "
        "key that was never activated, only the new copy passes for unused.");
  }
  if (named.empty()) events.note("Keep the passphrase safe: nothing else opens the new copies.");
  if (source.description() != nullptr && !source.description()->recipient_numbers.empty())
    events.warn("The recipients that the manifest gave single keys were not carried over.");
  return result;
}

}  // namespace

CopyResult unpack(const Path& batch, const std::vector<std::string>& ids, const Path& out,
                  const Events& events) {
  if (ids.empty()) throw InputError("the list of ids is empty");
  return guarded([&] { return unpack_keys(batch, ids, out, shielded(events)); });
}

CopyResult unpack_all(const Path& batch, const Path& out, const Events& events) {
  return guarded([&] { return unpack_keys(batch, {}, out, shielded(events)); });
}

CopyResult hand_over(const KeyAccess& keys, const Path& out, const Events& events) {
  return guarded([&] {
    return copy_all(source_of(keys), out, {.command = "hand-over", .ledger_to_leave = ledger_at(keys.ledger)},
                    shielded(events, keys.warn));
  });
}

CopyResult reseal(const KeyAccess& keys, const Path& out, const ResealOptions& options,
                  const Events& events) {
  return guarded([&] { return reseal_keys(keys, out, options, shielded(events, keys.warn)); });
}

}  // namespace hashgrove::api
