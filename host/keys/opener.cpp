#include "host/keys/opener.hpp"

#include <format>

#include "hashgrove/limits.hpp"
#include "host/base/text.hpp"
#include "host/keys/envelope.hpp"
#include "host/keys/quorum.hpp"

namespace hashgrove {
namespace {

std::string identity_text(const Identity& identity) {
  return (identity.source().empty() ? "" : shown(identity.source()) + " ") + "(" + identity.fingerprint() +
         ")";
}

std::string fingerprints_text(const std::vector<std::string>& fingerprints) {
  return fingerprints.size() > limits::recipients ? counted(fingerprints.size(), "other")
                                                  : printable(joined(fingerprints, " and "));
}

}  // namespace

Opener::Opener(std::vector<Identity> identities, std::vector<PassedFragments> passed, Warn warn)
    : passed_(std::move(passed)), warn_(std::move(warn)) {
  for (Identity& identity : identities) {
    if (identity_of(identity.fingerprint()) == nullptr) {
      identities_.push_back(std::move(identity));
    } else if (warn_) {
      warn_("The identity " + identity_text(identity) + " is given twice, and counts once.");
    }
  }
  for (const PassedFragments& file : passed_) {
    if (identity_of(file.passed_to) != nullptr) continue;
    throw InputError(std::format("cannot use {}: it was passed to the identity {}, which is not at hand",
                                 shown(file.path), in_quotes(file.passed_to)),
                     Code::wrong_fragment, {{"path", file.path}});
  }
}

const Identity* Opener::identity_of(const std::string& fingerprint) const {
  const auto found = std::ranges::find(identities_, fingerprint, &Identity::fingerprint);
  return found == identities_.end() ? nullptr : &*found;
}

bool Opener::speaks_for(const std::string& fingerprint) const {
  return identity_of(fingerprint) != nullptr ||
         std::ranges::count(passed_, fingerprint, &PassedFragments::officer) > 0;
}

std::vector<std::string> Opener::strangers(const std::vector<std::string>& recipients,
                                           unsigned quorum) const {
  const auto is_recipient = [&](const std::string& one) { return std::ranges::count(recipients, one) > 0; };
  std::vector<std::string> strangers;
  for (const Identity& identity : identities_) {
    const bool takes_fragments =
        std::ranges::count(passed_, identity.fingerprint(), &PassedFragments::passed_to) > 0;
    if (!is_recipient(identity.fingerprint()) && !takes_fragments)
      strangers.push_back(identity_text(identity));
  }
  for (const PassedFragments& file : passed_) {
    if (quorum > 0 && !is_recipient(file.officer)) strangers.push_back("the officer of " + shown(file.path));
  }
  return strangers;
}

InputError Opener::refusal(const std::vector<std::string>& recipients, unsigned quorum) const {
  const std::vector<std::string> others = strangers(recipients, quorum);
  if (quorum == 0) {
    return InputError(
        std::format("it is not sealed to {} {} but to {}",
                    identities_[0].key() != nullptr ? "the identity" : "this passphrase and salt",
                    joined(others, " or "), fingerprints_text(recipients)),
        Code::identity_needed);
  }
  std::vector<std::string> absent = recipients;
  std::erase_if(absent, std::bind_front(&Opener::speaks_for, this));
  const std::size_t present = recipients.size() - absent.size();
  return InputError(std::format("it takes {} of its {} together, and {} at hand. {}Absent: {}", quorum,
                                counted(recipients.size(), "recipient"),
                                present == 1 ? "1 is" : std::to_string(present) + " are",
                                others.empty() ? "" : "Not among them: " + joined(others, " and ") + ". ",
                                fingerprints_text(absent)),
                    Code::quorum_needed);
}

SecretBytes Opener::unseal(const v1::KeyRecord& copy) const {
  std::unique_lock turn(*turn_, std::defer_lock);
  if (copy.quorum() > 0 || std::ranges::any_of(identities_, &Identity::is_in_a_token)) turn.lock();
  // To ML-KEM a wrong identity looks like damage, so the fingerprints go first.
  if (copy.quorum() > 0 && suffices(copy)) return unseal_by_quorum(copy);
  for (const std::string& fingerprint : copy.recipients()) {
    const Identity* identity = identity_of(fingerprint);
    if (copy.quorum() == 0 && identity != nullptr)
      return hashgrove::unseal(as_bytes(copy.sealed()), *identity);
  }
  throw refusal({copy.recipients().begin(), copy.recipients().end()}, copy.quorum());
}

SecretBytes Opener::open_passed(const v1::KeyRecord& copy, int place, const PassedFragments& file) const {
  const auto found = file.envelopes.find(copy.fragments(place).sha256());
  if (found != file.envelopes.end())
    return open_fragment(copy, place, as_bytes(found->second), *identity_of(file.passed_to));
  throw InputError(
      file.ids.contains(copy.id())
          ? "it is for another key or share of that id, or for this one before or after it was resealed"
          : "it is for " + in_quotes(*file.ids.begin()) + (file.ids.size() > 1 ? " and others" : "") +
                ", and not for " + in_quotes(copy.id()));
}

// Every fragment is tried, even past the quorum, so that a wrong one is found while the others still suffice.
SecretBytes Opener::unseal_by_quorum(const v1::KeyRecord& copy) const {
  std::map<int, SecretBytes> opened;
  std::map<Path, std::string> wrong;
  const auto attempt = [&](int place, const Path& source, const char* relation, const auto& open) {
    try {
      opened.emplace(place, open());
    } catch (const InputError& error) {
      wrong.emplace(source,
                    std::format("fragment {} {} is wrong: {}", relation, shown(source), error.what()));
    }
  };
  for (int place = 0; place < copy.recipients_size(); ++place) {
    if (const Identity* own = identity_of(copy.recipients(place))) {
      attempt(place, own->source(), "for",
              [&] { return open_fragment(copy, place, as_bytes(copy.fragments(place).sealed()), *own); });
    }
    for (const PassedFragments& file : passed_) {
      if (file.officer == copy.recipients(place))
        attempt(place, file.path, "in", [&] { return open_passed(copy, place, file); });
    }
  }
  if (opened.size() < copy.quorum()) {
    std::string causes;
    for (const auto& [source, cause] : wrong) causes += ". The " + cause;
    throw InputError(
        std::format("it takes {} sound fragments, and has {}{}", copy.quorum(), opened.size(), causes),
        Code::wrong_fragment, {{"path", wrong.empty() ? Path() : wrong.begin()->first}});
  }
  for (const auto& [source, cause] : wrong) {
    if (warned_of_.emplace(source, cause).second && warn_) warn_("The " + cause + ". The others suffice.");
  }
  return unseal_with_fragments(copy, opened);
}

}  // namespace hashgrove
