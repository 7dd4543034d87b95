#include "host/keys/private_key.hpp"

#include <openssl/err.h>
#include <openssl/store.h>
#include <openssl/ui.h>

#include <algorithm>

#include <openssl/pem.h>
#include "hashgrove/limits.hpp"
#include "host/base/files.hpp"
#include "host/base/text.hpp"
#include "host/keys/key_file.hpp"

namespace hashgrove {
namespace {

/// Empty unless it starts as a URI does (RFC 3986, 3.1), and no file has that name.
std::string scheme_of(const Path& where) {
  const std::string& text = where.native();
  const std::size_t end = ascii_upper(text).find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-.");
  std::error_code unknown;
  const bool is_uri = end != std::string::npos && end > 1 && text[end] == ':' && !exists(where, unknown);
  return is_uri ? text.substr(0, end) : "";
}

/// The question is put only when a provider asks, and once: each wrong try brings a card nearer to locking
/// itself.
struct PinAnswer {
  const AskPassphrase& ask;
  bool was_wanted = false;
  std::exception_ptr failure{};  // It must not pass through OpenSSL.
};

/// It declines with an empty PIN, since after an error pkcs11-provider would prompt by itself.
int give_pin(char* buffer, int size, int /*is_for_writing*/, void* data) {
  auto& answer = *static_cast<PinAnswer*>(data);
  int length = 0;
  if (std::exchange(answer.was_wanted, true) || !answer.ask) return length;
  try {
    answer.ask([&](const Passphrase& passphrase) {
      const ByteView pin = passphrase.as_given();
      if (std::cmp_greater(pin.size(), size)) throw WrongPassphrase("wrong passphrase");
      length = static_cast<int>(std::ranges::copy(pin, buffer).out - buffer);
    });
  } catch (...) {
    answer.failure = std::current_exception();
  }
  return length;
}

/// `problem` gets OpenSSL's reason for the last thing that could not be read. `only` is a kind of object, or
/// 0.
ArchiveContents read_store(const Path& uri, int only, PinAnswer& answer, std::string& problem) {
  const Owned<UI_METHOD, UI_destroy_method> asker(
      check_openssl(UI_UTIL_wrap_read_pem_callback(give_pin, 0), "opening a store"));
  const Owned<OSSL_STORE_CTX, OSSL_STORE_close> store(
      OSSL_STORE_open(uri.c_str(), asker.get(), &answer, nullptr, nullptr));
  ArchiveContents found;
  if (store && only != 0) OSSL_STORE_expect(store.get(), only);
  while (store && OSSL_STORE_eof(store.get()) == 0) {
    const Owned<OSSL_STORE_INFO, OSSL_STORE_INFO_free> object(OSSL_STORE_load(store.get()));
    if (!object) break;
    if (OSSL_STORE_INFO_get_type(object.get()) == OSSL_STORE_INFO_CERT)
      found.certificates.emplace_back(OSSL_STORE_INFO_get1_CERT(object.get()));
    if (OSSL_STORE_INFO_get_type(object.get()) != OSSL_STORE_INFO_PKEY) continue;
    if (found.private_key) throw InputError("it names several private keys", Code::store_unusable);
    found.private_key.reset(OSSL_STORE_INFO_get1_PKEY(object.get()));
  }
  problem = ERR_peek_last_error() == 0 ? "" : " (" + openssl_reason() + ")";
  return found;
}

void require_provider_for(const std::string& scheme) {
  const Owned<OSSL_STORE_LOADER, OSSL_STORE_LOADER_free> loader(
      OSSL_STORE_LOADER_fetch(nullptr, scheme.c_str(), nullptr));
  ERR_clear_error();
  if (loader) return;
  throw InputError("there is no such file, and none of OpenSSL's providers takes " + in_quotes(scheme + ":") +
                       " URIs. OPENSSL_CONF must name a configuration that loads one",
                   Code::store_unusable);
}

/// For errors about "it".
template <class Work>
auto using_as(const Path& where, const std::string& role, const Work& work) {
  try {
    return work();
  } catch (const WrongPassphrase&) {
    throw;
  } catch (const InputError& error) {
    throw InputError("cannot use " + shown(where) + " as " + role + ": " + error.what(), error);
  }
}

ArchiveContents private_key_in_store(const Path& uri, const std::string& role, const AskPassphrase& ask) {
  PinAnswer answer{ask};
  std::string problem;
  ArchiveContents found = using_as(uri, role, [&] {
    require_provider_for(scheme_of(uri));
    return read_store(uri, 0, answer, problem);
  });
  if (answer.failure) std::rethrow_exception(answer.failure);
  if (found.private_key) return found;
  // A provider need not say which of the two it was.
  if (answer.was_wanted)
    throw WrongPassphrase("wrong passphrase or PIN for " + shown(uri) + ", or there is no such key" +
                          problem);
  throw InputError("cannot use " + shown(uri) + " as " + role + ": no private key was found there" + problem,
                   Code::store_unusable);
}

std::vector<Certificate> certificates_of(const KeyFile& file) {
  std::vector<Certificate> all;
  for (const Certificate& certificate : file.certificates())
    all.emplace_back(check_openssl(X509_dup(certificate.get()), "copying a certificate"));
  return all;
}

}  // namespace

bool is_store_uri(const Path& where) { return !scheme_of(where).empty(); }

void require_no_pin_in(const Path& where) {
  if (ascii_upper(where.native()).find("PIN-VALUE=") == std::string::npos) return;
  throw InputError(
      "a PIN is never taken from a URI, which other users can read and messages quote. Without pin-value, it "
      "is "
      "asked for as a passphrase is",
      Code::store_unusable);
}

ArchiveContents load_private_key(const Path& where, const std::string& role, const AskPassphrase& ask) {
  const StackWiper wiper;
  require_no_pin_in(where);
  if (is_store_uri(where)) return private_key_in_store(where, role, ask);
  KeyFile file(read_file<SecretBytes>(where, limits::key_file_bytes));
  using_as(where, role, [&] { file.unlock_without_passphrase(); });
  if (file.is_locked() && ask) ask([&](const Passphrase& passphrase) { file.unlock(passphrase); });
  return using_as(where, role, [&] {
    if (file.is_locked()) throw InputError("it is encrypted, and needs its passphrase");
    if (EVP_PKEY* key = file.private_key(); key != nullptr && EVP_PKEY_up_ref(key) == 1)
      return ArchiveContents{EvpKey(key), certificates_of(file)};
    const bool is_public = !file.has_secret() && !(file.public_keys().empty() && file.certificates().empty());
    throw InputError(is_public ? "it is the public half; give the private key"
                               : file.what_it_is_not("a private key"));
  });
}

bool save_key_pair(const Path& path, const PrivateHalf& secret, const PublicHalf& known,
                   const std::string& noun) {
  const std::string name = path.filename();
  const std::string public_name = shown(path.native() + known.suffix);
  const Folder folder = Folder::create_for(path, 0700);
  // In this order, because another process may be saving one too, and links the private key first.
  const bool public_half_exists = folder.has(name + known.suffix);
  if (folder.has(name)) return false;
  if (public_half_exists) {
    throw InputError(public_name + " exists without its private key. Restore " + shown(path) +
                     ", or remove the " + known.suffix + " file to make a new " + noun);
  }
  const Bio pem = secret_bio();
  const int written =
      secret.protection
          ? PEM_write_bio_PKCS8(pem.get(),
                                encrypt_key(secret.plain.get(), secret.key, *secret.protection).get())
          : PEM_write_bio_PKCS8_PRIV_KEY_INFO(pem.get(), secret.plain.get());
  check_openssl(written == 1 && BIO_puts(pem.get(), secret.appendix.c_str()) >= 0, "encoding a private key");
  // Staged first, so that a full disk leaves neither file.
  StagedFile public_half(folder, name + known.suffix, as_bytes(known.text), public_file_mode);
  public_half.sync();
  if (!folder.publish_secret(name, contents_of(pem.get()))) return false;
  if (!public_half.link())
    throw InputError(public_name + " appeared meanwhile, and is not this " + noun + "'s");
  folder.sync();
  return true;
}

std::vector<Certificate> load_certificates(const Path& where, const std::string& role) {
  require_no_pin_in(where);
  if (const std::string scheme = scheme_of(where); !scheme.empty()) {
    return using_as(where, role, [&] {
      require_provider_for(scheme);
      const AskPassphrase never;
      PinAnswer none{never};
      std::string problem;
      std::vector<Certificate> found = read_store(where, OSSL_STORE_INFO_CERT, none, problem).certificates;
      if (found.empty()) throw InputError("no certificate was found there" + problem, Code::store_unusable);
      return found;
    });
  }
  const KeyFile file(read_file<SecretBytes>(where, limits::key_file_bytes));
  return using_as(where, role, [&] {
    file.require_whole();
    if (file.certificates().empty()) throw InputError(file.what_it_is_not("a certificate"));
    return certificates_of(file);
  });
}

}  // namespace hashgrove
