#include "host/batch/provenance.hpp"

#include <format>

#include "hashgrove/limits.hpp"
#include "host/base/text.hpp"
#include "host/base/unicode.hpp"
#include "host/batch/stated_batch.hpp"
#include "host/keys/record.hpp"

namespace hashgrove {
namespace {

/// It has been verified.
v1::Proof proof_in(const Path& path, SignedStatement* verified = nullptr) {
  try {
    v1::Proof proof = read_proof(path);
    SignedStatement statement = verify_proof(proof);
    if (verified != nullptr) *verified = std::move(statement);
    return proof;
  } catch (const InputError& error) {
    if (error.code == Code::file_unusable) throw;
    throw InputError("cannot use " + shown(path) + ": " + error.what());
  }
}

[[noreturn]] void refuse_as_unstated(const v1::KeyRecord& record, const Path& file, const Path& evidence) {
  throw InputError(why_unstated(record, file, evidence), Code::mismatch);
}

/// Whoever takes every *.pub of a batch would take these too.
void find_strange_files(const Path& folder, const BatchDescription& description, bool is_for_a_share,
                        std::vector<Finding>& findings) {
  if (std::error_code unknown; !is_directory(folder, unknown)) return;
  Folder::open(folder).for_each_name([&](std::string_view name) {
    if (!name.ends_with(".pub") && !(is_for_a_share && name.ends_with(".key"))) return;
    const std::string id(name.substr(0, name.rfind('.')));
    if (!description.parts.packed() && description.ids.find(id)) return;
    findings.push_back(
        {id, Condition::not_in_statement, shown(folder / name) + " is not one of the batch's files"});
  });
}

}  // namespace

Statements& Provenance::statements_in(const Path& folder) {
  return by_folder_.try_emplace(folder, folder).first->second;
}

std::optional<Finding> Provenance::judge(const std::string& id, const std::string& name,
                                         const SignedStatement& statement) {
  if (!of_batch_) latest_.clear();
  latest_.push_back(
      &met_.try_emplace(statement.says.root() + statement.fingerprint, statement).first->second);
  if (makers_.empty() || makers_.contains(statement.fingerprint)) return std::nullopt;
  return Finding{id, Condition::other_maker,
                 name + " is signed by another maker, who claims to be " + statement.signer_text()};
}

std::optional<Finding> Provenance::examine_statements(const Path& folder,
                                                      const BatchDescription& description) {
  const v1::Batch& batch = description.batch;
  const std::string first_name = statement_file_name(0);
  Statements& statements = statements_in(folder);
  if (statements.all().empty()) {
    if (makers_.empty() && batch.maker().empty()) return std::nullopt;
    return Finding{first_name, Condition::no_statement,
                   shown(folder) + " has no statement, so nothing shows who made its keys"};
  }
  const v1::Statement& first = statements.all()[0].statement.says;
  std::uint64_t covered = 0;
  for (const Statements::Entry& entry : statements.all()) {
    const v1::Statement& says = entry.statement.says;
    if (std::optional<Finding> stranger = judge(entry.path.filename(), shown(entry.path), entry.statement))
      return stranger;
    if (says.batch_id() != first.batch_id() || says.tenant() != first.tenant() ||
        (!batch.maker().empty() &&
         (batch.batch_id() != says.batch_id() || batch.maker() != entry.statement.fingerprint)))
      throw InputError(shown(entry.path) + " is for another batch");
    if (says.batch_count() != batch.count()) {
      throw InputError(std::format("{} is for a batch of {}, and this one has {}", shown(entry.path),
                                   counted(says.batch_count(), "key"), batch.count()));
    }
    covered += says.count();
  }
  of_batch_ = &statements;
  if (covered == batch.count()) return std::nullopt;
  return Finding{first_name, Condition::statement_wrong,
                 std::format("the statements in {} cover {}, and the batch has {}", shown(folder),
                             counted(covered, "key"), batch.count())};
}

std::vector<Finding> Provenance::examine_batch(const Path& folder, const BatchDescription& description) {
  std::vector<Finding> findings;
  of_batch_ = nullptr;
  try {
    if (std::optional<Finding> finding = examine_statements(folder, description))
      findings.push_back(*finding);
  } catch (const InputError& error) {
    findings.push_back({statement_file_name(0), Condition::statement_wrong, error.what()});
  }
  if (makers_.empty() || of_batch_ == nullptr) return findings;
  find_strange_files(folder, description, false, findings);
  std::set<std::string> shares;
  for (int share = 0; share < description.batch.shares_size(); ++share)
    shares.insert(share_folder_name(share));
  Folder::open(folder).for_each_name([&](std::string_view name) {
    if (std::error_code unknown; !name.starts_with("share-") || !is_directory(folder / name, unknown)) return;
    find_strange_files(folder / name, description, true, findings);
    if (!shares.contains(std::string(name)))
      findings.push_back({std::string(name), Condition::not_in_statement,
                          shown(folder / name) + " is not one of the batch's shares"});
  });
  return findings;
}

std::optional<v1::Proof> Provenance::proof_of(const v1::KeyRecord& record, const Path& file) {
  const Path folder = folder_holding(file);
  const Path beside = named_proof_.value_or(folder / (record.id() + ".proof"));
  std::error_code unknown;
  // A batch's own statement goes first, since a proof of another batch's key could have been put beside it.
  if (named_proof_ || (what_is_wrong_with_id(record.id()).empty() && is_regular_file(beside, unknown) &&
                       !holds_stated_batch(folder))) {
    v1::Proof proof = proof_in(beside);
    if (!is_stated(record, proof.key())) refuse_as_unstated(record, file, beside);
    return proof;
  }
  if (!is_regular_file(file, unknown)) return std::nullopt;
  if (Statements& statements = statements_in(folder); !statements.all().empty()) {
    if (std::optional<v1::Proof> proof = statements.prove(stated_key(record))) return proof;
    refuse_as_unstated(record, file, statements.all()[0].path);
  }
  const Path site = full_path(folder);
  const Path whole = site.parent_path() / file.filename();
  if (!site.filename().native().starts_with("share-") || !is_regular_file(whole, unknown))
    return std::nullopt;
  std::optional<v1::Proof> proof = proof_of(read_record(whole), whole);
  if (proof && !is_stated(record, proof->key())) refuse_as_unstated(record, file, whole.parent_path());
  return proof;
}

std::optional<Finding> Provenance::examine(const v1::KeyRecord& record, const Path& file) {
  try {
    if (of_batch_) {
      Statements* statements = *of_batch_;
      if (statements != nullptr && statements->covering(stated_key(record)) == nullptr)
        refuse_as_unstated(record, file, statements->all()[0].path);
      return std::nullopt;
    }
    const std::string name = "the key " + in_quotes(record.id()) + " in " + shown(file);
    if (!makers_.empty() && !named_proof_ && file.extension() == ".key" &&
        composed(file.stem().native()) != composed(record.id()))
      return Finding{record.id(), Condition::not_in_statement,
                     shown(file) + " is the key of " + in_quotes(record.id()) + ", despite its name"};
    if (const std::optional<v1::Proof> proof = proof_of(record, file))
      return judge(record.id(), name, SignedStatement::parse(as_bytes(proof->statement())));
    if (makers_.empty()) return std::nullopt;
    return Finding{record.id(), Condition::no_statement,
                   name + " has no proof and no statement beside it, so nothing shows who made it"};
  } catch (const InputError& error) {
    if (named_proof_ && error.code == Code::file_unusable) throw;
    return Finding{record.id(),
                   error.code == Code::mismatch ? Condition::not_in_statement : Condition::statement_wrong,
                   error.what()};
  }
}

std::optional<Finding> Provenance::examine_public(const Path& file, v1::StatedKey& stated) {
  const Path path = named_proof_.value_or(Path(file).replace_extension(".proof"));
  const std::string id = file.stem();
  open_to_read(file);
  if (!named_proof_ && !name_is_taken(path))
    return Finding{id, Condition::no_statement,
                   shown(file) + " has no proof beside it, so nothing shows who made it"};
  open_to_read(path);
  SignedStatement statement;
  try {
    stated = proof_in(path, &statement).key();
  } catch (const InputError& error) {
    return Finding{id, Condition::statement_wrong, error.what()};
  }
  if (std::optional<Finding> stranger = judge(id, shown(path), statement)) return stranger;
  v1::KeyRecord known;
  known.set_params(stated.params());
  known.set_public_key(as_text(from_hex(stated.public_key()).value_or(Bytes())));
  if (file != path && !holds_public_key(file, known))
    return Finding{id, Condition::not_in_statement,
                   shown(file) + " is not the public key that " + shown(path) + " proves"};
  // The name is all that says whose public key a file is.
  if (!named_proof_ && id != stated.id())
    return Finding{id, Condition::not_in_statement,
                   shown(file) + " is the key of " + in_quotes(stated.id()) + ", despite its name"};
  return std::nullopt;
}

void copy_statements(const Path& from, const Folder& to) {
  std::vector<Path> files;
  Folder::open(from).for_each_name([&](std::string_view name) {
    if (is_statement_file(name)) files.insert(files.end(), {leaves_beside(from / name), from / name});
  });
  for (const Path& file : files) {
    if (std::error_code unknown; is_regular_file(file, unknown) && !to.has(file.filename()))
      std::ignore = to.publish(file.filename(), read_file(file, limits::keys_in_batch * sizeof(Digest)),
                               public_file_mode);
  }
}

void store_proof_of_key(const Folder& folder, const v1::KeyRecord& record, const v1::Proof& proof) {
  store_proof(folder, proof);
  for (int share = 0; share < record.shares_size(); ++share)
    store_proof(Folder::create(folder.path() / share_folder_name(share)), proof);
}

}  // namespace hashgrove
