#include "host/interchange/export.hpp"

#include "api/key_access.hpp"
#include "hashgrove/interchange.hpp"
#include "host/base/group_writer.hpp"
#include "host/keys/record.hpp"
#include "host/signing/prehash.hpp"

namespace hashgrove::api {
namespace {

void require_applies(bool given, bool applies, const std::string& option, const Format& format) {
  if (!given || applies) return;
  throw InputError(
      "the option " + in_quotes(option) + " does not apply to the format " + std::string(format.name),
      Code::option_not_applicable, {{"option", option}});
}

Bytes encode_public(const Format& format, PublicKey key, const ExportOptions& options) {
  if (options.prehash) bind_to_prehash(key, *options.prehash);
  return format.encode_public(key, {options.bare, options.symbol.value_or(PublicKeyStyle().symbol)});
}

[[noreturn]] void refuse_to_replace(const Path& file) {
  throw InputError(shown(file) + " exists, and is never replaced", Code::output_taken);
}

ExportResult export_public(const Format& format, const KeyAccess& access, const ExportOptions& options,
                           const Events& events) {
  const SecretBytes saved = read_public_source(access.key, access.id);
  const PublicKey key = parse_public_key_of(access.key, saved, hints_of(options.raw, options.bare));
  // With a format that cannot be bare, the option can only be about the key that is given.
  require_applies(options.bare,
                  format.can_be_bare || (key.set.family == Family::hss && !looks_like_a_record(saved)),
                  "bare", format);
  note_if_draft(key.set, events);
  const Bytes encoded = encode_public(format, key, options);
  const Path& out = options.out;
  if (!out.empty() && !Folder::create_for(out).publish(out.filename(), encoded, public_file_mode) &&
      !holds_exactly(out, encoded))
    refuse_to_replace(out);
  return {.public_key = encoded};
}

ExportResult export_all_public(const Format& format, const KeyAccess& access, const ExportOptions& options,
                               const Events& events) {
  require_applies(options.bare, format.can_be_bare, "bare", format);
  if (options.raw.family || options.raw.params)
    throw InputError("a batch's keys say their own sets", Code::option_not_applicable);
  if (options.out.empty())
    throw InputError("the public keys of a whole batch need a folder to go to", Code::id_needed);
  const KeySource source = source_of(access);
  source.require_a_key();
  end_if_stopped(events.should_stop);
  const Folder folder = Folder::create(options.out);
  Listing listing{source.count()};
  GroupWriter files(folder);
  std::set<std::string> sets_seen;
  const auto add = [&](const SurveyedKey& found, const Path& /*file*/) {
    if (!found.record || found.state == Condition::public_key_wrong) return;
    const KeyInfo key = info_of(*found.record);
    const ParameterSet set = find_parameter_set(key.params);
    if (sets_seen.insert(set.name).second) note_if_draft(set, events);
    files.add(key.id + std::string(format.extension), encode_public(format, {set, key.public_key}, options));
    files.then([&, key] {
      events.progress("copying", static_cast<double>(++listing.listed), listing.keys);
      if (events.on_key) events.on_key(key);
    });
  };
  source.for_each_sound(add, [&](const SurveyedKey& key) {
    ++listing.problems;
    events.report(key.finding());
  });
  files.flush();
  return {.batch = listing};
}

ExportResult export_private(const Format& format, const KeyAccess& access, const ExportOptions& options,
                            const Events& events) {
  if (options.out.empty()) throw InputError("a private key goes only to a new file, which must be named");
  const StoredKey key = key_of(access);
  note_if_draft(key.set(), events);
  SigningBackends backends(options.hardware.backend, options.hardware.threads);
  const Exported exported = export_private_key(
      key, opener_of(key, access, events),
      {format, options.out, ledger_at(access.ledger), options.der, options.again, options.unused}, backends,
      events);
  return {.is_private = true,
          .cache_file = exported.cache_file,
          .next_index = key.set().stateful() ? std::optional(exported.next_index) : std::nullopt};
}

}  // namespace

std::vector<ExportFormat> export_formats() {
  std::vector<ExportFormat> all;
  for (const Format& format : formats())
    all.push_back({std::string(format.name), format.is_private(), format.is_binary});
  return all;
}

ExportResult export_key(const KeyAccess& access, const ExportOptions& options, const Events& events) {
  return guarded([&, events = shielded(events, access.warn)] {
    const Format& format = find_format(options.format);
    const bool is_private = format.is_private();
    require_applies(options.bare, !is_private, "bare", format);
    require_applies(options.raw.family.has_value(), !is_private, "family", format);
    require_applies(options.raw.params.has_value(), !is_private, "params", format);
    require_applies(options.symbol.has_value(), format.takes_symbol, "symbol", format);
    require_applies(options.prehash.has_value(), format.takes_prehash, "prehash", format);
    require_applies(options.unused, is_private, "unused", format);
    require_applies(options.again, is_private, "again", format);
    require_applies(options.der, format.is_pkcs8, "der", format);
    if (is_private) return export_private(format, access, options, events);
    std::error_code unknown;
    return !access.id && is_directory(access.key, unknown)
               ? export_all_public(format, access, options, stoppable(events))
               : export_public(format, access, options, events);
  });
}

}  // namespace hashgrove::api
