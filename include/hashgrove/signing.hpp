// Signing and verifying, under the same ledger and markers as `hashgrove sign`.
#pragma once

#include "hashgrove/common.hpp"

namespace hashgrove::api {

enum class KeyState : std::uint8_t {
  stateless,  ///< SLH-DSA, which needs no activation
  inactive,   ///< neither this ledger nor a marker knows it; that does not prove that it has never signed
  elsewhere,  ///< another ledger or copy may have signed with it, or this ledger was restored or released
  active,
  exhausted,
  exported,
  retired,
};

/// As it is spelt above.
std::string name_of(KeyState state);
using common::name_of;

struct KeyStatus {
  KeyState state;
  std::uint64_t signatures_left = 0;  ///< of an active key, or of a stateless one that `is_counted`
  std::string explanation{};          ///< for people, if it is elsewhere, exported or retired
  Code code = Code::none;             ///< that goes with the explanation
  KeyInfo key{};
  std::optional<std::uint64_t> next_index{};  ///< if `ledger` is the key's
  Path ledger{};
  bool is_counted = false;  ///< a key of SP 800-230's sets, whose signatures the ledger counts
};

/// It needs no secret, and changes nothing. Ask it to tell why a Signer was refused; never answer a refusal
/// by activating the key again.
[[nodiscard]] KeyStatus status(const KeyAccess& access);

/// Enters an XMSS, LMS or HSS key in the ledger, once. The caller vouches that no copy of it has ever signed.
/// Like the next, it does nothing for SLH-DSA.
KeyStatus activate_unused(const KeyAccess& access, const Events& events = {});
/// The caller vouches that it has never signed with `index` or a higher one, and will sign nowhere else.
/// Indices that a Signer has reserved count as used, and an index that is known to be spent is refused.
KeyStatus activate_from(const KeyAccess& access, std::uint64_t index, const Events& events = {});
/// A stateful key then never signs, is activated or is exported again. It needs no secret.
KeyStatus retire(const KeyAccess& access, const Events& events = {});

struct LedgerChange {
  Path ledger;
  bool changed;  ///< false if it needed no adoption
};

/// A ledger moves to another disk in two steps, which tells a move from a backup. Once released, it signs
/// nowhere until it is adopted. By default it is the user's.
LedgerChange release_ledger(const std::optional<Path>& ledger = {});
LedgerChange adopt_ledger(const std::optional<Path>& ledger = {});

/// Visits each entry of the ledger's history, and says whether any was changed or removed. Whoever can write
/// to the ledger can also compute a new chain; only a `known_head` from an earlier verdict shows that. A
/// ledger that no release with a history has changed yet has no entries.
[[nodiscard]] ChainVerdict ledger_history(const std::optional<Path>& ledger,
                                          const std::function<void(const HistoryEntry&)>& visit = {},
                                          const std::optional<std::string>& known_head = {});

/// For SLH-DSA. A stateful key always signs deterministically, and always builds its lower trees on two back
/// ends.
struct SigningOptions {
  bool deterministic = false;  ///< add no fresh randomness
  /// Build each tree's second copy on another back end, if true, or not at all, if false. By default it is
  /// built on other lanes. Without it, a fault of the machine may allow forgery.
  std::optional<bool> cross_check{};
  bool rebuild =
      false;  ///< if the key's tree cache is damaged, build the tree from the seed, and do not refuse
};

/// It holds the seed until it is destroyed. Threads may share one, and then take turns; any number of them,
/// in any processes, may share a key and a ledger. A forked child cannot use its parent's. One that was moved
/// from can only be assigned to or destroyed.
class Signer {
 public:
  /// An InputError for a stateful key that is not active in the ledger, is exhausted, or was exported.
  /// It warns once when the key has few signatures left.
  explicit Signer(const KeyAccess& access, const Hardware& hardware = {}, const Events& events = {});
  Signer(Signer&& other) noexcept;
  Signer& operator=(Signer&& other) noexcept;
  ~Signer();

  /// Spends indices for the next `count` signatures in one commit. Those that go unused, from this block or
  /// an earlier one, are lost. Each signature still takes a small commit, for the ledger's history.
  void reserve(std::uint64_t count);
  /// The index is durably spent before the signature exists, and the signature has been verified.
  [[nodiscard]] Signature sign(ByteView message, const SignatureForm& form = {},
                               const SigningOptions& options = {});
  /// The same for a file of any size.
  [[nodiscard]] Signature sign_file(const Path& file, const SignatureForm& form = {},
                                    const SigningOptions& options = {});

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

struct SignFilesOptions {
  std::vector<Path> files;
  /// By default the signature of FILE is FILE.sig. `out` names that of a single file; if it is an empty path,
  /// the signature goes only to on_signature.
  std::optional<Path> out{};
  std::optional<Path> out_folder{};
  bool replace = false;  ///< write over an earlier signature of the same size
  SignatureForm form{};
  SigningOptions how{};
  Hardware hardware{};
  /// If given, each signature is a detached CMS SignedData in DER, by default in FILE.p7s. It is the key's
  /// own certificate, or its chain.
  std::optional<Path> cms_certificate{};
};

/// Signs files into files, and gives each to on_signature. What can be found wrong is found before any index
/// is spent. SLH-DSA signs many files at once, and so faster than a Signer. When it is repeated, it passes
/// over files that have their signatures. Returns how many files failed later, for reasons that went to
/// on_note.
[[nodiscard]] std::uint64_t sign_files(const KeyAccess& access, const SignFilesOptions& options,
                                       const Events& events = {});

/// What a raw public key's bytes do not say.
struct RawKey {
  std::optional<std::string> family{};  ///< "xmss", "xmss-mt" or "hss"
  std::optional<std::string> params{};  ///< SLH-DSA needs it
};

struct VerifyOptions {
  Path public_key;  ///< as for verify(); with `id`, also a batch or a folder of .key files
  std::optional<std::string> id{};
  RawKey raw{};
  SignatureForm form{};
  std::string backend = "auto";  ///< one of the CPU's
};

/// `signature` is a raw one, or CMS SignedData.
[[nodiscard]] Verdict verify_signature_file(const Path& file, const Path& signature,
                                            const VerifyOptions& options, const Events& events = {});

/// `public_key` is a file in PEM or DER, a certificate, a .key file, or a raw LMS or HSS key. Any bytes may
/// be given as the signature.
[[nodiscard]] bool verify(const Path& public_key, ByteView message, ByteView signature,
                          const SignatureForm& form = {});
[[nodiscard]] bool verify_file(const Path& public_key, const Path& file, ByteView signature,
                               const SignatureForm& form = {}, const Events& events = {});
/// For a key in memory; its `id` does not matter.
[[nodiscard]] bool verify(const KeyInfo& key, ByteView message, ByteView signature,
                          const SignatureForm& form = {});

}  // namespace hashgrove::api
