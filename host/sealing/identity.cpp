#include "host/sealing/identity.hpp"

#include <openssl/pem.h>

#include "host/limits.hpp"
#include "host/sealing/encrypted_key.hpp"
#include "host/sealing/key_file.hpp"
#include "kernels/errors.hpp"

namespace hashgrove {

Identity::Identity(EvpKey key) : key_(std::move(key)), fingerprint_(fingerprint_of(key_.get())) {}

Identity::Identity(PassphraseKey key)
    : fingerprint_(passphrase_fingerprint(key.id_text())), passphrase_(std::move(key)) {}

Identity Identity::generate() {
  const StackWiper wiper;
  return Identity(
      EvpKey(check_openssl(EVP_PKEY_Q_keygen(nullptr, nullptr, "ML-KEM-1024"), "making an ML-KEM key")));
}

Identity Identity::load(const Path& path, const AskPassphrase& ask) {
  const StackWiper wiper;
  const KeyFile file(read_file<SecretBytes>(path, limits::key_file_bytes));
  if (EvpKey key = file.private_key()) return Identity(std::move(key));

  std::string cause = "it is not a PEM or DER private key, or it is damaged";
  if (const EncryptedKey encrypted = file.encrypted_key()) {
    cause = why_not_decrypt(encrypted);
    EvpKey key;
    if (cause.empty() && ask)
      ask([&](const Passphrase& passphrase) { key = decrypt_key(encrypted, passphrase); });
    if (key) return Identity(std::move(key));
    if (cause.empty()) cause = "it is encrypted, and needs its passphrase";
  } else if (file.count("Proc-Type: 4,ENCRYPTED") > 0) {
    cause = "it is encrypted in OpenSSL's old form; convert it with 'openssl pkcs8 -topk8'";
  } else if (file.public_key() || file.certificate()) {
    cause = "it is the public half; give the private key";
  }
  throw InputError("cannot use " + shown(path) + " as an identity: " + cause);
}

bool Identity::save(const Path& path, const std::optional<Passphrase>& protection) const {
  if (!key_) throw std::logic_error("a passphrase's key is never saved");
  const StackWiper wiper;
  const std::string name = path.filename();
  const Folder folder = Folder::create_for(path, 0700);
  // In this order, because another process may be saving one too, and links the private key first.
  const bool public_half_exists = folder.has(name + ".pub");
  if (folder.has(name)) return false;
  if (public_half_exists) {
    throw InputError(shown(path.native() + ".pub") + " exists without its private key. Restore " +
                     shown(path) + ", or remove the .pub file to make a new identity");
  }

  const Bio private_pem = secret_bio();
  const Bio public_pem = writing_bio();
  const int written =
      protection ? PEM_write_bio_PKCS8(private_pem.get(), encrypt_key(key(), *protection).get())
                 : PEM_write_bio_PrivateKey(private_pem.get(), key(), nullptr, nullptr, 0, nullptr, nullptr);
  check_openssl(written == 1 && PEM_write_bio_PUBKEY(public_pem.get(), key()) == 1, "encoding an identity");
  // Staged first, so that a full disk leaves neither file.
  StagedFile public_half(folder, name + ".pub", contents_of(public_pem.get()), public_file_mode);
  public_half.sync();
  if (!folder.publish_secret(name, contents_of(private_pem.get()))) return false;
  if (!public_half.link())
    throw InputError(shown(path.native() + ".pub") + " appeared meanwhile, and is not this identity's");
  folder.sync();
  return true;
}

Recipient Identity::recipient() const {
  return passphrase_ ? Recipient(*passphrase_) : Recipient::parse(to_der(key(), i2d_PUBKEY));
}

Path default_identity_path() { return user_file_path("XDG_CONFIG_HOME", ".config", "identity.pem"); }

}  // namespace hashgrove
