#include "hashgrove/keygen.hpp"

#include <algorithm>

#include "api/boundary.hpp"
#include "host/backends.hpp"
#include "host/batch/batch_run.hpp"
#include "host/batch/unpack.hpp"
#include "host/sealing/identity.hpp"
#include "host/util/unicode.hpp"

namespace hashgrove::api {
namespace {

KeyInfo info_of(const v1::KeyRecord& record) {
  return {record.id(), record.params(), to_bytes(as_bytes(record.public_key()))};
}

IdList ids_of(const BatchOptions& options) {
  if (options.ids.empty()) return IdList::numbered(options.count);
  std::vector<std::string> ids = options.ids;
  for (std::string& id : ids) id = composed(id);
  return IdList::named(ids);
}

Engine engine_for(const ParameterSet& set, const BatchOptions& options) {
  const auto level =
      std::ranges::find(check_levels, options.check, [](CheckLevel each) { return name_of(each); });
  if (level == check_levels.end())
    throw InputError("the check level " + in_quotes(options.check) + " is not sample, twice or cross");
  const BackendOptions how{.threads = threads_of(options.hardware), .fastest_for = set.kind};
  const std::shared_ptr<Backend> backend = open_backend(options.hardware.backend, how);
  return {set.kind, backend, *level,
          *level == CheckLevel::cross ? open_other_backend(*backend, how) : nullptr};
}

PassphraseKey key_for(const hashgrove::Passphrase& passphrase, const PassphraseCosts& costs,
                      const Path& folder) {
  const KdfChoice choice{costs.kdf ? std::optional(kdf_function_named(*costs.kdf)) : std::nullopt,
                         costs.memory_kib, costs.passes};
  const std::string begun = passphrase_id_of_batch(folder).value_or("");
  if (begun.empty()) return PassphraseKey::create(passphrase, choice.settle());
  const PassphraseId id = PassphraseId::parse(begun);
  if (!choice.allows(id.kdf))
    throw InputError(shown(folder) + " was begun with other costs for its passphrase (" +
                     id.kdf.description() + ")");
  return PassphraseKey::derive(passphrase, id);
}

Recipients recipients_of(const BatchOptions& options, const Path& folder) {
  std::vector<Recipient> all;
  all.reserve(options.recipients.size() + 1);
  for (const Path& path : options.recipients) all.push_back(Recipient::load(path));
  if (const auto passphrase = passphrase_of(options.passphrase))
    all.emplace_back(key_for(*passphrase, options.costs, folder));
  return Recipients(std::move(all));
}

}  // namespace

std::string version() { return HASHGROVE_VERSION; }

std::string make_identity(const Path& file, Passphrase passphrase) {
  return guarded([&] {
    const Identity identity = Identity::generate();
    if (!identity.save(file, passphrase_of(passphrase)))
      throw InputError(shown(file) + " already exists, and an identity is never overwritten");
    return identity.fingerprint();
  });
}

BatchResult make_batch(const Path& folder, const BatchOptions& options) {
  return guarded([&] {
    const ParameterSet set = find_parameter_set(options.params);
    Roster roster = Roster::uniform(set, ids_of(options));
    const Engine engine = engine_for(set, options);
    const Recipients recipients = recipients_of(options, folder);
    BatchRequest request = make_request(std::move(roster), {}, recipients, {.packed = options.pack});
    const Folder out = Folder::create(folder);
    adopt_part_sizes(out, request.description);

    std::uint64_t problems = 0;
    BatchRun batch(out, std::move(request),
                   [&](const SurveyedKey& key) { problems += key.state == KeyState::good ? 0 : 1; });
    MakingObserver observer{.should_stop = options.should_stop};
    if (options.on_key)
      observer.published = [&](const v1::KeyRecord& record) { options.on_key(info_of(record)); };
    batch.make(engine, observer);
    return BatchResult{batch.tally().made, batch.tally().earlier, batch.tally().missing, problems};
  });
}

bool for_each_key(const Path& folder, const std::function<void(const KeyInfo&)>& visit) {
  return guarded([&] {
    const Folder batch = Folder::open(folder);
    bool sound = true;
    survey(batch, read_description(batch), [&](const SurveyedKey& key) {
      sound = sound && key.state == KeyState::good;
      if (key.record) visit(info_of(*key.record));
    });
    return sound;
  });
}

void unpack(const Path& batch, const std::vector<std::string>& ids, const Path& out) {
  guarded([&] {
    std::string first_problem;
    hashgrove::unpack({batch, ids, out}, {.problem = [&](const SurveyedKey& key) {
                        if (first_problem.empty()) first_problem = key.problem;
                      }});
    if (!first_problem.empty()) throw InputError(first_problem);
  });
}

}  // namespace hashgrove::api
