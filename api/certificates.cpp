// Issuing certificates and CRLs, and verifying their signatures.
#include <format>

#include "api/key_access.hpp"
#include "api/signature_supply.hpp"
#include "hashgrove/pki.hpp"
#include "host/base/text.hpp"
#include "host/keys/key_file.hpp"
#include "host/pki/issuing.hpp"

namespace hashgrove::api {
namespace {

using std::chrono::days;

std::string date_text(std::chrono::sys_seconds time) { return std::format("{:%FT%TZ}", time); }

std::chrono::sys_seconds days_from_now(unsigned count) {
  if (count == 0 || seconds_now() + days(count) > no_expiry)
    throw InputError("the number of days is 0, or goes past the year 9999");
  return seconds_now() + days(count);
}

void require_new_file(const Path& file) {
  if (name_is_taken(file))
    throw InputError(shown(file) + " exists, and is never replaced", Code::output_taken);
}

struct Issuance {
  ToBeSigned draft;
  Path file;
  std::function<void(std::optional<std::uint64_t> index)> done;
};

void sign_and_store(const StoredKey& key, const KeyAccess& access, const PublicKey& published,
                    const std::vector<Issuance>& all, const Hardware& hardware, const Events& events) {
  if (all.empty()) return;
  require_backend_name(hardware.backend);
  SignatureSupply supply(key, opener_of(key, access, events), ledger_at(access.ledger), hardware, events);
  std::vector<Message> messages;
  std::set<Path> folders;
  for (const Issuance& one : all) {
    messages.emplace_back(one.draft.contents);
    if (folders.insert(one.file.parent_path()).second) Folder::create_for(one.file).require_writable();
  }
  supply.expect(std::move(messages));
  const SignOptions how{.form = form_of(published)};
  for (const Issuance& one : all) {
    supply.prepare(how);
    SignedFile signed_one{one.file};
    supply.take(how, signed_one);
    if (!Folder::create_for(one.file).publish(
            one.file.filename(), as_bytes(one.draft.pem_with(signed_one.signature)), public_file_mode))
      require_new_file(one.file);
    one.done(signed_one.index);
  }
  if (const std::optional<LedgerEntry>& entry = supply.signer().entry()) warn_if_few_left(*entry, events);
}

/// `issuer` is null for a self-signed one.
CertificateProfile profile_for(const CertificateOptions& options, const X509* issuer) {
  if (options.days && options.never_expires)
    throw InputError("give a number of days, or no expiry, and not both", Code::bad_usage);
  CertificateProfile profile{options.is_authority.value_or(issuer == nullptr), options.path_length, no_expiry,
                             options.purposes, options.crl_url};
  if (profile.is_authority && issuer != nullptr) profile.path_length = options.path_length.value_or(0);
  if (options.days) profile.until = days_from_now(*options.days);
  if (options.days || options.never_expires) return profile;
  constexpr unsigned ten_years = 3653;
  profile.until = issuer == nullptr
                      ? days_from_now(2 * ten_years - 1)
                      : std::min(days_from_now(profile.is_authority ? ten_years : 365), expiry_of(issuer));
  return profile;
}

std::set<Path> files_ending_in(const Path& folder, std::string_view extension) {
  std::set<Path> inside;
  if (std::error_code unknown; !is_directory(folder, unknown)) return inside;
  Folder::open(folder).for_each_name([&](std::string_view name) {
    if (name.ends_with(extension) && !name.starts_with('.')) inside.insert(folder / name);
  });
  return inside;
}

std::vector<Path> requests_among(const std::vector<Path>& named) {
  std::vector<Path> files;
  for (const Path& path : named) {
    if (std::error_code unknown; !is_directory(path, unknown)) {
      files.push_back(path);
      continue;
    }
    const std::set<Path> inside = files_ending_in(path, ".csr");
    if (inside.empty()) throw InputError(shown(path) + " has no .csr file");
    files.insert(files.end(), inside.begin(), inside.end());
  }
  return files;
}

class CertificatePlan {
 public:
  CertificatePlan(const CertificateOptions& options, std::function<void(const IssuedCertificate&)> issued)
      : options_(options), issued_(std::move(issued)) {}

  void add_self_signed(const PublicKey& key, const std::string& id) {
    if (!options_.out)
      throw InputError("a self-signed certificate needs a file to go to", Code::option_not_applicable,
                       {{"in_its_place", "out"}});
    if (!options_.requests.empty() || options_.copy_names)
      throw InputError("requests need the certificate of the authority", Code::bad_usage);
    require_new_file(*options_.out);
    add(draft_self_signed(key, SubjectPattern(options_.names.subject).for_id(id).get(),
                          alternative_names(options_.names.alternatives, id).get(),
                          profile_for(options_, nullptr)),
        *options_.out);
  }

  void add_requests(const CertifiedKey& issuer, const Events& events) {
    if (options_.requests.empty() || !options_.names.subject.empty() || options_.prehash)
      throw InputError("an authority needs requests, and takes each subject and key from its request",
                       Code::bad_usage);
    if (options_.copy_names && !options_.names.alternatives.empty())
      throw InputError("give alternative names, or copy those of the requests, and not both",
                       Code::bad_usage);
    const CertificateProfile profile = profile_for(options_, issuer.certificate());
    const std::vector<Path> requests = requests_among(options_.requests);
    const bool is_single = requests == options_.requests && requests.size() == 1;
    std::set<Path> files;
    std::uint64_t names_left_out = 0;
    for (const Path& path : requests) {
      const CheckedRequest request(path);
      const Path file = certificate_file(path, is_single);
      if (!files.insert(full_path(file)).second)
        throw InputError("two requests would both be answered in " + shown(file));
      if (options_.copy_names && request.asks_for_names && !request.names)
        throw InputError("the alternative names that " + shown(path) + " asks for are malformed",
                         Code::invalid_request, {{"path", path}});
      const GeneralNames given = alternative_names(options_.names.alternatives, path.stem());
      const CertificateDraft draft = draft_certificate(
          issuer, request, options_.copy_names ? request.names.get() : given.get(), profile);
      if (!is_single && was_issued(file, draft, issuer)) continue;
      require_new_file(file);
      names_left_out += request.asks_for_names && !options_.copy_names && !given ? 1 : 0;
      add(draft, file);
    }
    if (names_left_out > 0)
      events.warn(
          "Left out: the alternative names that " + counted(names_left_out, "request") + " asked for.",
          Code::invalid_request, {{"names", "left out"}});
  }

  std::vector<Issuance> to_sign;
  std::vector<IssuedCertificate> earlier;

 private:
  [[nodiscard]] Path certificate_file(const Path& request, bool is_single) const {
    Path beside = Path(request).replace_extension(".crt");
    if (!options_.out && request == standard_input)
      throw InputError("standard input has no name to give its certificate", Code::option_not_applicable,
                       {{"in_its_place", "out"}});
    if (!options_.out) return beside;
    std::error_code unknown;
    return is_single && options_.out->has_filename() && !is_directory(*options_.out, unknown)
               ? *options_.out
               : *options_.out / beside.filename();
  }

  bool was_issued(const Path& file, const CertificateDraft& draft, const CertifiedKey& issuer) {
    if (std::error_code unknown; !is_regular_file(file, unknown)) return false;
    const SignedObject found = SignedObject::read(file);
    const X509* certificate = found.certificate.get();
    if (certificate == nullptr || !draft.is_like(certificate) || expiry_of(certificate) < seconds_now() ||
        !found.verify({issuer.key}).valid)
      throw InputError(shown(file) + " exists, and is not this certificate", Code::output_taken);
    earlier.push_back({file, draft.subject, serial_text(certificate), date_text(expiry_of(certificate)),
                       std::nullopt, true});
    return true;
  }

  void add(const CertificateDraft& draft, const Path& file) {
    const auto done =
        [this, certificate = IssuedCertificate{file, draft.subject, draft.serial, date_text(draft.until)}](
            std::optional<std::uint64_t> index) mutable {
          certificate.index = index;
          if (issued_) issued_(certificate);
        };
    to_sign.push_back({draft, file, done});
  }

  const CertificateOptions& options_;
  std::function<void(const IssuedCertificate&)> issued_;
};

std::optional<VerifyingKey> key_of_request(ByteView saved) try {
  const Request request = SignedObject::parse(saved).request;
  return request ? std::optional(VerifyingKey::of(X509_REQ_get_X509_PUBKEY(request.get()))) : std::nullopt;
} catch (const InputError&) {
  return std::nullopt;
}

VerifyingKey issuers_key(const VerifyOptions& issuer) {
  const SecretBytes saved = read_public_source(issuer.public_key, issuer.id);
  try {
    return {parse_public_key_of(issuer.public_key, saved, hints_of(issuer.raw, false))};
  } catch (const InputError&) {
    if (const std::optional<VerifyingKey> own = key_of_request(saved)) return *own;
    const KeyFile file(saved);
    const X509* certificate = file.own_certificate();
    if (file.has_secret() || (certificate == nullptr && file.public_keys().size() != 1)) throw;
    const X509_PUBKEY* info =
        certificate != nullptr ? X509_get_X509_PUBKEY(certificate) : file.public_keys()[0].get();
    if (hash_based_key(info)) throw;
    return VerifyingKey::of(info);
  }
}

}  // namespace

void issue_certificates(const KeyAccess& key, const CertificateOptions& options,
                        const std::function<void(const IssuedCertificate&)>& issued, const Events& events) {
  guarded([&, issued = shielded(issued), events = shielded(events, key.warn)] {
    const StoredKey stored = key_of(key);
    PublicKey published = published_key(stored.record(), options.prehash);
    CertificatePlan plan(options, issued);
    if (options.authority) {
      const CertifiedKey issuer(*options.authority, published, KU_KEY_CERT_SIGN, "issue certificates");
      published = issuer.key;
      plan.add_requests(issuer, events);
    } else {
      plan.add_self_signed(published, stored.record().id());
    }
    if (issued) std::ranges::for_each(plan.earlier, issued);
    sign_and_store(stored, key, published, plan.to_sign, options.hardware, events);
  });
}

IssuedCrl issue_crl(const KeyAccess& key, const CrlOptions& options, const Events& events) {
  return guarded([&, events = shielded(events, key.warn)] {
    if (options.previous.has_value() == options.is_first) {
      throw InputError(
          "a CRL lists all that was ever revoked, so name the previous one, or else say that this is the "
          "first",
          Code::bad_usage, {{"previous_crl", "needed"}});
    }
    const StoredKey stored = key_of(key);
    const CertifiedKey issuer(options.authority, published_key(stored.record()), KU_CRL_SIGN, "sign CRLs");
    require_new_file(nonempty(options.out, "the CRL"));
    const std::chrono::sys_seconds due = days_from_now(options.days);
    std::set<Path> others = files_ending_in(folder_holding(options.out), ".crl");
    if (options.previous) others.merge(files_ending_in(folder_holding(*options.previous), ".crl"));
    const CrlDraft draft = draft_crl(issuer, {options.previous,
                                              options.certificates,
                                              options.serials,
                                              options.reason,
                                              due,
                                              {others.begin(), others.end()}});
    IssuedCrl result{draft.number, draft.entries, date_text(due), std::nullopt};
    sign_and_store(stored, key, issuer.key, {{draft, options.out, [&](auto index) { result.index = index; }}},
                   options.hardware, events);
    return result;
  });
}

IssuedVerdict verify_issued(const Path& file, const VerifyOptions& issuer) {
  return guarded([&] {
    const VerifyingKey key = issuers_key(issuer);
    const SignedObject object = SignedObject::read(file);
    IssuedVerdict verdict{object.verify(key), object.kind()};
    // A request proves that its own key is held, so another key's signature on it proves nothing.
    if (verdict.valid && object.request &&
        !object.verify(VerifyingKey::of(X509_REQ_get_X509_PUBKEY(object.request.get()))).valid)
      verdict = {{false, "it asks for another key than the one that signed it"}, object.kind()};
    return verdict;
  });
}

}  // namespace hashgrove::api
