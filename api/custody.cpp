#include "hashgrove/custody.hpp"

#include "api/key_access.hpp"
#include "api/sealing_passphrase.hpp"
#include "hashgrove/limits.hpp"
#include "host/base/group_writer.hpp"
#include "host/base/json_message.hpp"
#include "host/base/text.hpp"
#include "host/batch/provenance.hpp"
#include "host/keys/record.hpp"

namespace hashgrove::api {
namespace {

CopyResult prove_keys(const KeySource& source, const Path& out, const Events& events) {
  source.require_a_key();
  Provenance provenance;
  std::optional<Folder> folder;
  std::optional<GroupWriter> writer;
  CopyResult result;
  const auto fail = [&](const Finding& finding) {
    if (!events.on_finding) throw InputError(finding.problem);
    ++result.problems;
    events.report(finding);
  };
  const auto add = [&](const SurveyedKey& key, const Path& file) {
    std::optional<v1::Proof> proof;
    try {
      if (key.record) proof = provenance.proof_of(*key.record, file);
    } catch (const InputError& error) {
      if (error.code != Code::mismatch) throw;
      fail({key.id, Condition::not_in_statement, error.what()});
      return;
    }
    if (!proof || !key.record)
      throw InputError(shown(source.path()) + " has no statement", Code::no_statement);
    GroupWriter& files = writer ? *writer : writer.emplace(folder.emplace(Folder::create(out)));
    files.add(key.id + ".proof", as_bytes(to_json_line(*proof)));
    // In a batch's own folder, a stray public key would be a finding.
    if (!folder || !holds_batch(*folder)) files.add(key.id + ".pub", as_bytes(public_key_pem(*key.record)));
    files.then([&, info = info_of(*key.record)] {
      events.progress("copying", static_cast<double>(++result.written), source.count());
      if (events.on_key) events.on_key(info);
    });
  };
  source.for_each_sound(add, [&](const SurveyedKey& key) { fail(key.finding()); });
  if (writer) writer->flush();
  result.left = source.count() - result.written;
  return result;
}

std::vector<v1::KeyRecord> copies_of(const v1::KeyRecord& record) {
  std::vector<v1::KeyRecord> copies;
  copies.reserve(static_cast<std::size_t>(record.shares_size()) + 1);
  for (int share = 0; share < record.shares_size(); ++share) copies.push_back(share_record(record, share));
  if (copies.empty()) copies.push_back(record);
  return copies;
}

PassedOn pass_on(const KeyAccess& keys, const Path& to, const Path& out, const Events& events) {
  if (!keys.more_identities.empty() || !keys.fragments.empty())
    throw InputError("each officer passes on their own fragment, with one identity", Code::bad_usage);
  const KeySource source = source_of(keys);
  source.require_a_key();
  const Recipient signer = Recipient::load(to);
  const Folder folder = Folder::create_for(out);
  const auto refuse_name = [&] {
    throw InputError(shown(out) + " exists, and is never replaced", Code::output_taken);
  };
  if (folder.has(out.filename())) refuse_name();

  std::optional<Opener> opener;
  std::string lines;
  PassedOn passed{.passed_to = signer.fingerprint()};
  const auto add = [&](const SurveyedKey& key, const Path& /*file*/) {
    end_if_stopped(events.should_stop);
    if (!key.record) return;
    if (key.record->quorum() == 0)
      throw InputError(key.source + " has no quorum: any one of its recipients opens it",
                       Code::invalid_quorum);
    const std::vector<std::string> recipients(key.record->recipients().begin(),
                                              key.record->recipients().end());
    const Identity& officer =
        (opener ? *opener : opener.emplace(find_opener(keys, {shown(keys.key), recipients, ""}, events)))
            .identities()[0];
    passed.officer = officer.fingerprint();
    for (const v1::KeyRecord& copy : copies_of(*key.record)) {
      if (std::ranges::count(copy.recipients(), passed.officer) == 0) continue;
      try {
        lines += pass_fragment(copy, officer, signer);
      } catch (const InputError& error) {
        throw InputError("cannot pass on the fragment of " + key.source + ": " + error.what(), error);
      }
      ++passed.keys;
    }
    if (lines.size() > limits::fragment_file_bytes)
      throw InputError("the fragments would pass the limit of " + size_text(limits::fragment_file_bytes),
                       Code::id_needed);
    if (events.on_key) events.on_key(info_of(*key.record));
  };
  source.for_each_sound(add, [](const SurveyedKey& key) { throw InputError(key.problem); });
  if (passed.keys == 0)
    throw InputError(shown(keys.key) + " is not sealed to the identity " + passed.officer,
                     Code::identity_needed);
  end_if_stopped(events.should_stop);
  if (!folder.publish(out.filename(), as_bytes(lines), private_file_mode)) refuse_name();
  return passed;
}

}  // namespace

std::string make_maker(const Path& file, const std::string& name, const std::optional<Passphrase>& passphrase,
                       const Events& events) {
  return guarded([&] {
    if (passphrase) warn_of_hidden_ends(*passphrase, shielded(events));
    if (std::optional<std::string> fingerprint = Maker::create(nonempty(file, "the maker"), name, passphrase))
      return *fingerprint;
    throw InputError(shown(file) + " already exists, and a maker is never overwritten", Code::file_exists);
  });
}

CopyResult prove(const Path& batch, const std::vector<std::string>& ids, const Path& out,
                 const Events& events) {
  return guarded([&] {
    return prove_keys(KeySource(nonempty(batch, "the keys"), ids), nonempty(out, "the folder for the proofs"),
                      stoppable(shielded(events)));
  });
}

PassedOn pass_fragments(const KeyAccess& keys, const Path& to, const Path& out, const Events& events) {
  return guarded([&] {
    return pass_on(keys, to, nonempty(out, "the file for the fragments"), shielded(events, keys.warn));
  });
}

}  // namespace hashgrove::api
