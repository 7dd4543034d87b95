#include "api/key_access.hpp"
#include "api/signature_supply.hpp"
#include "hashgrove/limits.hpp"
#include "host/base/text.hpp"
#include "host/pki/signed_data.hpp"
#include "host/signing/prehash.hpp"

namespace hashgrove::api {
namespace {

struct SigningTask {
  Path file;
  Message message;
  Path out;                          // empty if the caller delivers it
  std::optional<Verdict> earlier{};  // of the valid signature that `out` has already
  std::optional<SignedDataDraft> cms{};
};

/// Raw signatures, or CMS.
class SignatureFiles {
 public:
  SignatureFiles(const StoredKey& key, const SignFilesOptions& options, const SignatureForm& form,
                 const Events& events)
      : key_{key.set(), to_bytes(as_bytes(key.record().public_key()))},
        form_(form),
        raw_bytes_(key.set().signature_bytes - (form.bare ? 4 : 0)) {
    if (!options.cms_certificate) return;
    require_plain_form(form);
    const CertifiedKey& signer = signer_.emplace(*options.cms_certificate, published_key(key.record()),
                                                 KU_DIGITAL_SIGNATURE | KU_NON_REPUDIATION, "sign files");
    if (signer.key.for_prehash)
      throw InputError(shown(signer.path) + " is for pre-hash signatures, and RFC 9814 has only pure ones",
                       Code::unfit_certificate);
    if (key.set().family == Family::xmss || key.set().family == Family::xmss_mt)
      events.warn(
          "No standard has XMSS in CMS, so other programs may not verify it. LMS and SLH-DSA have one.");
  }

  /// Null for raw ones.
  [[nodiscard]] const CertifiedKey* cms_signer() const { return signer_ ? &*signer_ : nullptr; }

  /// Whether the file could be one, and so may be replaced.
  [[nodiscard]] bool could_be_in(const Path& file) const {
    std::error_code unknown;
    const std::uintmax_t size = file_size(file, unknown);
    return signer_ ? size > raw_bytes_ && size <= limits::signature_bytes &&
                         is_detached_signed_data(read_file(file, size))
                   : size == raw_bytes_;
  }

  [[nodiscard]] Verdict verify(const SigningTask& task) const {
    const Bytes saved = read_file(task.out, limits::signature_bytes);
    return signer_ ? verify_signed_data(key_, task.message, saved)
                   : hashgrove::verify(key_, task.message, saved, form_);
  }

  /// A signature under an earlier certificate is valid, but is not what was asked for.
  [[nodiscard]] bool is_current(const Path& file) const {
    return !signer_ || is_signed_under(read_file(file, limits::signature_bytes), signer_->certificate());
  }

 private:
  PublicKey key_;
  SignatureForm form_;
  std::size_t raw_bytes_;
  std::optional<CertifiedKey> signer_;
};

Path signature_path(const SignFilesOptions& options, const Path& file) {
  if (options.out) return *options.out;
  if (file == standard_input)
    throw InputError("standard input has no name to give its signature", Code::option_not_applicable,
                     {{"in_its_place", "out"}});
  return (options.out_folder ? *options.out_folder / file.filename() : Path(file)) +=
         options.cms_certificate ? ".p7s" : ".sig";
}

/// Only a file of a signature's size is ever replaced, and never one of the `inputs`, so that a slip cannot
/// cost a key.
void require_room_for_signature(const Path& out, bool replace, const SignatureFiles& kind,
                                const std::set<Path>& inputs) {
  if (!Folder::create_for(out).has(out.filename())) return;
  std::error_code unknown;
  if (!is_regular_file(symlink_status(out, unknown)))
    throw InputError(shown(out) + " exists, and is not a plain file", Code::file_exists);
  if (!replace) throw InputError(shown(out) + " exists", Code::signature_exists);
  if (!kind.could_be_in(out) || inputs.contains(canonical(out, unknown)))
    throw InputError(
        shown(out) + " is to be signed, or is not a signature of this set, so it is not replaced",
        Code::file_exists);
}

/// Valid signatures in the way show which indices are spent, and let the same command finish a job of several
/// files. A stateless signature is made again if the user asks, since that costs no index.
void find_earlier_signatures(std::vector<SigningTask>& tasks, const SignFilesOptions& options,
                             const StoredKey& key, const hashgrove::Signer& signer,
                             const SignatureFiles& kind) {
  if (options.replace && !key.set().stateful()) return;
  std::set<Path> signatures;
  for (SigningTask& task : tasks) {
    if (!kind.could_be_in(task.out)) continue;
    const Verdict verdict = kind.verify(task);
    if (!verdict.valid) continue;
    if (verdict.index) signer.note_signature(*verdict.index);
    if ((tasks.size() > 1 || options.out_folder) && kind.is_current(task.out)) task.earlier = verdict;
    signatures.insert(full_path(task.out));
  }
  // A pattern such as images/* now matches them too.
  if (tasks.size() > 1)
    std::erase_if(tasks, [&](const SigningTask& task) { return signatures.contains(full_path(task.file)); });
}

/// Whatever can be found wrong is found here, before any index is spent.
std::vector<SigningTask> plan_signing(const SignFilesOptions& options, const StoredKey& key,
                                      const hashgrove::Signer& signer, const SignatureForm& form,
                                      const SignatureFiles& kind, const Events& events) {
  std::vector<SigningTask> tasks;
  tasks.reserve(options.files.size());
  std::set<Path> inputs;
  for (const Path& file : options.files) {
    Path out = signature_path(options, file);
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of what a std::function owns
    tasks.push_back({file, message_in(file, form, Message::file).until(events.should_stop), std::move(out)});
    std::error_code nameless;
    inputs.insert(std::filesystem::canonical(file, nameless));
  }
  find_earlier_signatures(tasks, options, key, signer, kind);
  std::map<Path, std::map<Path, const Path*>> folders;
  for (const SigningTask& task : tasks) {
    if (task.out.empty()) continue;
    if (!task.earlier) require_room_for_signature(task.out, options.replace, kind, inputs);
    const auto [first, is_new] =
        folders[canonical(absolute(task.out).parent_path())].emplace(task.out.filename(), &task.file);
    if (!is_new)
      throw InputError(shown(*first->second) + " and " + shown(task.file) + " would both be signed into " +
                       shown(task.out));
  }
  for (const auto& [folder, names] : folders) Folder::open(folder).require_writable();
  return tasks;
}

void warn_of_digests_taken_as_files(const SignFilesOptions& options, const Events& events) {
  if (options.form.prehash.empty() || options.form.is_digest) return;
  const Prehash prehash(options.form.prehash);
  const auto found = std::ranges::find_if(options.files, std::bind_front(&Prehash::could_be_digest, prehash));
  if (found == options.files.end()) return;
  events.warn(shown(*found) + " looks like a digest already, but is hashed and signed as any file.",
              Code::invalid_digest, {{"taken_as_file", found->native()}});
}

void store_signature(const Path& out, ByteView signature, bool replace) {
  const Folder folder = Folder::create_for(out);
  if (replace) {
    folder.replace(out.filename(), signature, public_file_mode);
  } else if (!folder.publish(out.filename(), signature, public_file_mode)) {
    throw InputError(shown(out) + " appeared meanwhile, and was left alone", Code::file_exists);
  }
}

std::uint64_t sign_all(const KeyAccess& access, const SignFilesOptions& options, const Events& events) {
  if (options.out && options.files.size() > 1) {
    throw InputError("one signature is named, and there are " + counted(options.files.size(), "file"),
                     Code::option_not_applicable, {{"option", "out"}, {"in_its_place", "out-dir"}});
  }
  if (options.out && options.out->empty() && !events.on_signature)
    throw InputError("the signature would go nowhere");
  const StoredKey key = key_of(access);
  const SignOptions how = sign_options_for(key.set(), options.form, options.how);
  note_if_draft(key.set(), events);
  require_backend_name(options.hardware.backend);
  const SignatureFiles kind(key, options, how.form, events);
  SignatureSupply supply(key, opener_of(key, access, events), ledger_at(access.ledger), options.hardware,
                         events);
  const hashgrove::Signer& signer = supply.signer();
  std::vector<SigningTask> tasks = plan_signing(options, key, signer, how.form, kind, events);
  warn_of_digests_taken_as_files(options, events);
  std::vector<Message> messages;
  for (SigningTask& task : tasks) {
    if (task.earlier) continue;
    const CertifiedKey* certified = kind.cms_signer();
    messages.push_back(certified != nullptr ? task.cms.emplace(*certified, task.message).to_be_signed()
                                            : task.message);
  }
  supply.expect(std::move(messages));

  const auto tell = [&](const SignedFile& file) {
    if (events.on_signature) events.on_signature(file);
  };
  std::uint64_t failed = 0;
  for (const SigningTask& task : tasks) {
    if (task.earlier) {
      tell({.file = task.file, .signature_file = task.out, .earlier = true, .index = task.earlier->index});
      continue;
    }
    supply.prepare(how);
    try {
      SignedFile done{task.file, task.out};
      supply.take(how, done);
      if (task.cms) done.signature = task.cms->with(done.signature);
      if (!task.out.empty()) store_signature(task.out, done.signature, options.replace);
      tell(done);
    } catch (const InputError& error) {
      // One bad file does not stop the rest.
      events.warn("Not signed: " + std::string(error.what()) + ".", error.code, error.fields);
      ++failed;
    }
  }
  if (const std::optional<LedgerEntry>& entry = signer.entry()) warn_if_few_left(*entry, events);
  if (const std::optional<std::uint64_t> left = signer.count_left())
    warn_if_few_left(key.set(), *left, events);
  return failed;
}

}  // namespace

std::uint64_t sign_files(const KeyAccess& access, const SignFilesOptions& options, const Events& events) {
  return guarded([&] { return sign_all(access, options, shielded(events, access.warn)); });
}

}  // namespace hashgrove::api
