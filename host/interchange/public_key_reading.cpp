#include "hashgrove/limits.hpp"
#include "host/base/text.hpp"
#include "host/base/wire.hpp"
#include "host/interchange/public_keys.hpp"
#include "host/keys/key_file.hpp"
#include "host/keys/other_forms.hpp"
#include "host/keys/record.hpp"
#include "host/signing/lms_keys.hpp"

namespace hashgrove {
namespace {

/// Whether `raw` can be a key of `set`, one of parameter_sets(). An LMS set stands for the HSS keys with that
/// top.
bool could_be_of(const ParameterSet& set, ByteView raw) {
  if (set.family != Family::hss) return set.fits(raw);
  FieldReader fields(raw);
  const std::uint64_t levels = fields.number(4);
  return raw.size() == set.public_key_bytes() && levels >= 1 && levels <= most_hss_levels &&
         lms_level_with(fields.take(8)) == &set;
}

template <class Keep>
std::vector<const ParameterSet*> sets_for(ByteView raw, const Keep& keep) {
  std::vector<const ParameterSet*> sets;
  for (const ParameterSet& set : parameter_sets()) {
    if (keep(set) && could_be_of(set, raw)) sets.push_back(&set);
  }
  return sets;
}

bool is_bare_lms_key(ByteView raw) {
  const ParameterSet* set = lms_level_with(FieldReader(raw).take(8));
  return set != nullptr && raw.size() + 4 == set->public_key_bytes();
}

Bytes with_level_count(ByteView bare) {
  Bytes raw = big_endian(1, 4);
  append(raw, {bare});
  return raw;
}

PublicKey from_key_info(const X509_PUBKEY* info) {
  ASN1_OBJECT* algorithm = nullptr;
  const unsigned char* bits = nullptr;
  int size = 0;
  X509_PUBKEY_get0_param(&algorithm, &bits, &size, nullptr, info);
  const std::string oid = oid_text(algorithm);
  const auto has_the_oid = [&](const ParameterSet& set) { return identifies(oid, set); };
  if (std::ranges::none_of(parameter_sets(), has_the_oid)) {
    std::array<char, 128> text{};
    OBJ_obj2txt(text.data(), text.size(), algorithm, 0);
    throw InputError("its algorithm is " + printable(text.data()) +
                     ", which is not XMSS, XMSS^MT, HSS or SLH-DSA");
  }

  // Botan, and older versions of Bouncy Castle, put an OCTET STRING around the key.
  const ByteView whole(bits, static_cast<std::size_t>(size));
  for (const std::size_t skipped : {0U, 2U, 3U}) {
    const ByteView raw = whole.subspan(std::min(skipped, whole.size()));
    if (skipped > 0 &&
        !std::ranges::equal(whole.first(whole.size() - raw.size()), octet_string_header(raw.size())))
      continue;
    if (const auto sets = sets_for(raw, has_the_oid); !sets.empty())
      return {*sets[0], to_bytes(raw), oid == sets[0]->layout.prehash_oid};
  }
  // Caliptra leaves out the level count.
  if (const Bytes raw = with_level_count(whole); is_bare_lms_key(whole)) {
    if (const auto sets = sets_for(raw, has_the_oid); !sets.empty()) return {*sets[0], raw};
  }
  throw InputError("its key has unknown type codes, or the wrong size for them");
}

std::optional<PublicKey> from_labelled_block(const KeyFile::OtherBlock& block) {
  const ParameterSet* set = block.label.ends_with(" PUBLIC KEY") ? set_in_raw_label(block.label) : nullptr;
  if (set == nullptr) return std::nullopt;
  if (!set->fits(block.contents)) throw InputError("its key has the wrong size for " + set->name);
  return PublicKey{*set, to_bytes(block.contents)};
}

/// Nothing if it is not PEM, and holds nothing that is known in DER.
std::optional<PublicKey> from_key_file(const KeyFile& file) {
  if (file.has_secret() && file.is_pem()) throw InputError("it holds a private key; give the public one");
  file.require_whole();
  std::vector<PublicKey> keys;
  for (const PublicKeyInfo& info : file.public_keys()) keys.push_back(from_key_info(info.get()));
  for (const KeyFile::OtherBlock& block : file.other_blocks()) {
    if (std::optional<PublicKey> key = from_labelled_block(block)) keys.push_back(std::move(*key));
  }
  if (keys.size() > 1) throw InputError("it holds several public keys; give one");
  if (!keys.empty()) return keys[0];
  if (const X509* certificate = file.own_certificate())
    return from_key_info(X509_get_X509_PUBKEY(certificate));
  if (file.is_pem() || file.has_secret())
    throw InputError(file.what_it_is_not("a public key or certificate"));
  return std::nullopt;
}

PublicKey from_raw(Bytes raw, const PublicKeyHints& hints) {
  const std::size_t size = raw.size();
  const bool is_bare = is_bare_lms_key(raw);
  if (is_bare && hints.bare) raw = with_level_count(raw);
  if (hints.set && hints.set->fits(raw)) return {*hints.set, raw};

  // Any bytes of the right size could be an SLH-DSA key, so its set is never guessed.
  const auto sets = sets_for(raw, [&](const ParameterSet& set) {
    return set.stateful() && hints.family.value_or(set.family) == set.family;
  });
  // A number that only XMSS^MT has today may be given to an XMSS set tomorrow.
  if (!sets.empty() && (sets[0]->family == Family::hss || hints.family || hints.set)) return {*sets[0], raw};
  if (!sets.empty()) {
    std::vector<std::string> names;
    names.reserve(sets.size());
    for (const ParameterSet* set : sets) names.push_back(set->name);
    throw InputError(
        "XMSS and XMSS^MT share their numbers, so a raw key needs its family. This one could be of " +
            joined(names, " or "),
        Code::raw_key_ambiguous, {{"family", "needed"}});
  }
  if (is_bare && !hints.bare)
    throw InputError("it is a bare LMS key, without HSS's level count", Code::raw_key_ambiguous,
                     {{"bare", "needed"}});
  const bool fits_slh_dsa = !hints.set && (size == 32 || size == 48 || size == 64);
  throw InputError("it is not a PEM or DER public key, and its " + counted(size, "byte") + " are no raw key" +
                       (hints.set || hints.family ? " of the stated kind" : " of XMSS or HSS") +
                       (fits_slh_dsa ? ". A raw SLH-DSA key needs its set" : ""),
                   fits_slh_dsa ? Code::raw_key_ambiguous : Code::invalid_input,
                   fits_slh_dsa ? Fields{{"params", "needed"}} : Fields());
}

/// The bytes that a text of hex digits spells, however it is spaced.
std::optional<Bytes> from_hex_text(std::string_view text) {
  std::string digits(text);
  std::erase_if(digits, [](char c) { return c == ' ' || c == '\n' || c == '\t' || c == ':'; });
  return digits.empty() ? std::nullopt : from_hex(digits);
}

PublicKey from_any_form(ByteView saved, const PublicKeyHints& hints) {
  if (saved.empty()) throw InputError("it is empty");
  // The binary forms go first, since a key can hold anything, text included. No other form is as short as a
  // raw SLH-DSA key, or starts with a small number as the other raw keys do.
  if ((hints.set && hints.set->fits(saved)) || (saved.size() >= 4 && FieldReader(saved).number(3) == 0))
    return from_raw(to_bytes(saved), hints);
  const auto text = plain_text<SecretBytes>(saved);
  if (looks_like_a_record(saved) && saved.size() > 2 * TreeJob::max_seed_bytes) {
    const v1::KeyRecord record = parse_record(saved);
    return {find_parameter_set(record.params()), to_bytes(as_bytes(record.public_key()))};
  }
  if (saved.size() > limits::key_file_bytes) throw InputError("it is far too large to be one");
  if (std::optional<PublicKey> key = from_key_file(KeyFile(saved))) return *key;
  const std::optional<Bytes> spelt = from_hex_text(as_text(text));
  if (const std::string other = spelt ? "" : name_other_form(saved); !other.empty()) throw InputError(other);
  return from_raw(spelt.value_or(to_bytes(saved)), hints);
}

}  // namespace

bool identifies(const std::string& oid, const ParameterSet& set) {
  if (set.layout.oid.empty() || oid.empty()) return false;
  return oid == set.layout.oid || oid == set.layout.prehash_oid ||
         (set.family == Family::xmss && oid == older_xmss_oid) ||
         (set.family == Family::xmss_mt && oid == "0.4.0.127.0.15.1.1.14.0");
}

const ParameterSet* set_in_raw_label(const std::string& label) {
  if (!label.starts_with("RAW ") || name_contains(label, "robust")) return nullptr;
  for (const ParameterSet& set : parameter_sets()) {
    constexpr std::string_view family = "SLH-DSA-";
    if (set.family == Family::slh_dsa && name_contains(label, set.name.substr(family.size()))) return &set;
  }
  return nullptr;
}

std::optional<PublicKey> hash_based_key(const X509_PUBKEY* info) {
  ASN1_OBJECT* algorithm = nullptr;
  X509_PUBKEY_get0_param(&algorithm, nullptr, nullptr, nullptr, info);
  const bool is_ours =
      std::ranges::any_of(parameter_sets(), std::bind_front(identifies, oid_text(algorithm)));
  return is_ours ? std::optional(from_key_info(info)) : std::nullopt;
}

PublicKey parse_public_key(ByteView saved, const PublicKeyHints& hints) {
  PublicKey key = from_any_form(saved, hints);
  const bool other_set = hints.set && (!hints.set->fits(key.raw) || hints.set->kind != key.set.kind ||
                                       hints.set->layout.oid != key.set.layout.oid);
  if (other_set || hints.family.value_or(key.set.family) != key.set.family)
    throw InputError("it is a key of " + key.description() + ", and not of the stated kind");
  if (hints.set) key.set = *hints.set;
  return key;
}

PublicKey read_public_key(const Path& path, const PublicKeyHints& hints) {
  return parse_public_key_of(path, read_file<SecretBytes>(path, limits::record_bytes), hints);
}

PublicKey parse_public_key_of(const Path& path, ByteView saved, const PublicKeyHints& hints) {
  try {
    return parse_public_key(saved, hints);
  } catch (const InputError& error) {
    throw InputError("cannot use " + shown(path) + " as a public key: " + error.what(), error);
  }
}

}  // namespace hashgrove
