#include "hashgrove/signing.hpp"

#include <mutex>

#include "api/key_access.hpp"
#include "hashgrove/limits.hpp"
#include "host/keys/other_forms.hpp"
#include "host/pki/signed_data.hpp"
#include "host/signing/prehash.hpp"
#include "host/signing/schemes.hpp"

namespace hashgrove::api {
namespace {

/// By its full paths, so that its markers are still found if the program changes its working folder.
KeyAccess anchored(KeyAccess access) {
  access.key = absolute(nonempty(access.key, "the key"));
  if (access.ledger) access.ledger = absolute(ledger_at(access.ledger));
  return access;
}

bool is_valid(const PublicKey& key, ByteView message, ByteView signature, const SignatureForm& form) {
  return hashgrove::verify(key, Message(message), signature, form_for(key, form)).valid;
}

Verdict verify_files(const Path& file, const Path& signature, const VerifyOptions& options,
                     const Events& events) {
  if (options.backend == "cuda")
    throw InputError("verifying is too little work for a GPU; choose a CPU back end");
  const PublicKey key =
      parse_public_key_of(options.public_key, read_public_source(options.public_key, options.id),
                          hints_of(options.raw, options.form.bare));
  const SignatureForm form = form_for(key, options.form);
  note_if_draft(key.set, events);
  const Message message = message_in(file, form, Message::stream).until(events.should_stop);
  try {
    const Bytes saved = read_file(signature, limits::signature_bytes);
    if (saved.size() != key.set.signature_bytes && is_signed_data(saved)) {
      require_plain_form(options.form);
      return verify_signed_data(key, Message::file(file), saved);
    }
    Verdict verdict = hashgrove::verify(key, message, saved, form, *open_chain_backend(options.backend));
    if (const std::string other = verdict.valid ? "" : name_other_form(saved); !other.empty())
      verdict.reason = other;
    if (!key.set.stateful() && verdict.reason == does_not_match)
      verdict.reason += ", or it was made with another context or pre-hash";
    return verdict;
  } catch (const FileTooLarge&) {
    return {false, "it is far too long to be one"};
  }
}

}  // namespace

SignatureForm form_for(const PublicKey& key, SignatureForm form) {
  const std::string& published = key.set.layout.prehash;
  if (key.for_prehash && form.prehash.empty()) form.prehash = published;
  require_fit(form, key.set);
  if (form.prehash.empty()) return form;
  const Prehash prehash(form.prehash);
  if (key.for_prehash && prehash.name() != published) {
    throw InputError(
        "the public key is for the pre-hash " + published + " alone, and not for " + prehash.name(),
        Code::unfit_prehash, {{"fitting", published}});
  }
  prehash.require_strong_enough_for(key.set);
  return form;
}

Message message_in(const Path& file, const SignatureForm& form, Message (*open)(const Path&)) {
  return form.is_digest ? Message::holding(Prehash(form.prehash).read_digest(file)) : open(file);
}

SignOptions sign_options_for(const ParameterSet& set, const SignatureForm& form,
                             const SigningOptions& options) {
  SignOptions how{.form = form_for({set, {}}, form),
                  .deterministic = options.deterministic,
                  .rebuild_damaged_cache = options.rebuild};
  if (options.cross_check)
    how.second_build = *options.cross_check ? SecondBuild::other_backend : SecondBuild::none;
  return how;
}

struct Signer::Parts {
  Parts(const StoredKey& key, const KeyAccess& access, const Hardware& hardware, Events its_events)
      : set(key.set()),
        events(std::move(its_events)),
        backends(hardware.backend, hardware.threads),
        signer(key, opener_of(key, access, events), ledger_at(access.ledger), backends, events) {
    warn_once_if_few_left();
  }

  Signature sign(const Message& message, const SignatureForm& form, const SigningOptions& options) {
    const std::scoped_lock lock(turn);
    warn_once_if_few_left();
    return signer.sign(message, sign_options_for(set, form, options));
  }

  /// Before a signature and not after it, since a caller's function that throws would lose the signature.
  void warn_once_if_few_left() {
    if (has_warned) return;
    const Events once{.on_note = [&](const Note& note) {
      has_warned = true;
      events.warn(note.text);
    }};
    if (std::optional<LedgerEntry> entry = signer.entry()) {
      entry->next_index -= signer.reserved_left();
      warn_if_few_left(*entry, once);
    }
    if (const std::optional<std::uint64_t> left = signer.count_left()) warn_if_few_left(set, *left, once);
  }

  ParameterSet set;
  Events events;
  bool has_warned = false;
  SigningBackends backends;
  hashgrove::Signer signer;
  std::mutex turn;  // Two threads in `signer` could take the same index.
};

Signer::Signer(const KeyAccess& access, const Hardware& hardware, const Events& events)
    : parts_(guarded([&] {
        const KeyAccess lasting = anchored(access);
        return std::make_unique<Parts>(key_of(lasting), lasting, hardware, shielded(events, access.warn));
      })) {}

Signer::Signer(Signer&& other) noexcept = default;
Signer& Signer::operator=(Signer&& other) noexcept = default;
Signer::~Signer() = default;

void Signer::reserve(std::uint64_t count) {
  const std::scoped_lock lock(parts_->turn);
  guarded([&] { parts_->signer.reserve(count); });
}

Signature Signer::sign(ByteView message, const SignatureForm& form, const SigningOptions& options) {
  return guarded([&] { return parts_->sign(Message(message), form, options); });
}

Signature Signer::sign_file(const Path& file, const SignatureForm& form, const SigningOptions& options) {
  return guarded([&] {
    return parts_->sign(
        message_in(file, form_for({parts_->set, {}}, form), Message::file).until(parts_->events.should_stop),
        form, options);
  });
}

Verdict verify_signature_file(const Path& file, const Path& signature, const VerifyOptions& options,
                              const Events& events) {
  return guarded([&] { return verify_files(file, signature, options, shielded(events)); });
}

bool verify(const Path& public_key, ByteView message, ByteView signature, const SignatureForm& form) {
  return guarded(
      [&] { return is_valid(read_public_key(public_key, {.bare = form.bare}), message, signature, form); });
}

bool verify_file(const Path& public_key, const Path& file, ByteView signature, const SignatureForm& form,
                 const Events& events) {
  return guarded([&] {
    const PublicKey key = read_public_key(public_key, {.bare = form.bare});
    const SignatureForm settled = form_for(key, form);
    const Message message = message_in(file, settled, Message::stream).until(shielded(events.should_stop));
    return hashgrove::verify(key, message, signature, settled).valid;
  });
}

bool verify(const KeyInfo& key, ByteView message, ByteView signature, const SignatureForm& form) {
  return guarded([&] {
    const PublicKey known{find_parameter_set(key.params), key.public_key};
    if (!known.set.fits(known.raw)) throw InputError("the public key is not one of " + known.set.name);
    return is_valid(known, message, signature, form);
  });
}

}  // namespace hashgrove::api
