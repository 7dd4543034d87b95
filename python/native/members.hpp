// The members of the library's structs, by name. A struct that gains one no longer compiles here.
#pragma once

#include "hashgrove/hashgrove.hpp"
#include "hashgrove/service.hpp"

namespace hashgrove::python {

using namespace api;

/// `each(value, visit)` calls visit(name, member) for each member.
template <class Struct>
struct Members;

template <class Struct>
concept Listed = requires { Members<Struct>::name; };

template <class Type, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Parameters>
inline constexpr bool is_a<Template<Parameters...>, Template> = true;

// Each scan of HASHGROVE_VISITS writes one visit, and HASHGROVE_SCAN makes 64 scans.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define HASHGROVE_CALL ()
#define HASHGROVE_AGAIN() HASHGROVE_VISITS
#define HASHGROVE_VISITS(member, ...) \
  visit(#member, value.member);       \
  __VA_OPT__(HASHGROVE_AGAIN HASHGROVE_CALL(__VA_ARGS__))
#define HASHGROVE_SCAN_1(...) __VA_ARGS__
#define HASHGROVE_SCAN_4(...) \
  HASHGROVE_SCAN_1(HASHGROVE_SCAN_1(HASHGROVE_SCAN_1(HASHGROVE_SCAN_1(__VA_ARGS__))))
#define HASHGROVE_SCAN_16(...) \
  HASHGROVE_SCAN_4(HASHGROVE_SCAN_4(HASHGROVE_SCAN_4(HASHGROVE_SCAN_4(__VA_ARGS__))))
#define HASHGROVE_SCAN(...) \
  HASHGROVE_SCAN_16(HASHGROVE_SCAN_16(HASHGROVE_SCAN_16(HASHGROVE_SCAN_16(__VA_ARGS__))))
#define HASHGROVE_MEMBERS(Struct, ...)                                                                 \
  template <>                                                                                          \
  struct Members<Struct> {                                                                             \
    static constexpr const char* name = #Struct;                                                       \
    static void count(const Struct& whole) { [[maybe_unused]] const auto& [__VA_ARGS__] = whole; }     \
    static void each(auto& value, const auto& visit) { HASHGROVE_SCAN(HASHGROVE_VISITS(__VA_ARGS__)) } \
  }
// NOLINTEND(bugprone-macro-parentheses)

// What an operation takes. hashgrove/options.py has their types for Python.
HASHGROVE_MEMBERS(Hardware, backend, threads);
HASHGROVE_MEMBERS(KeyAccess, key, identity, passphrase, ledger, warn, id, ask_passphrase, more_identities,
                  more_passphrases, fragments);
HASHGROVE_MEMBERS(MakerKey, key, certificate, passphrase);
HASHGROVE_MEMBERS(SignatureForm, context, bare, internal, prehash, is_digest);
HASHGROVE_MEMBERS(ManifestFile, file, id_column, ignored_columns, encoding);
HASHGROVE_MEMBERS(PassphraseCosts, kdf, memory_kib, passes);
HASHGROVE_MEMBERS(BatchOptions, params, count, ids, recipients, passphrase, costs, check, pack, hardware,
                  on_key, should_stop, warn, manifest, excluded, share_recipients, ask_passphrase,
                  use_default_identity, cache_nodes, part_size, shard, quorum, maker);
HASHGROVE_MEMBERS(CheckOptions, sample, hardware, makers, recipients, proof);
HASHGROVE_MEMBERS(ResealOptions, recipients, share_recipients, passphrase, ask_passphrase, costs, quorum,
                  maker, earlier_makers);
HASHGROVE_MEMBERS(SigningOptions, deterministic, cross_check, rebuild);
HASHGROVE_MEMBERS(SignFilesOptions, files, out, out_folder, replace, form, how, hardware, cms_certificate);
HASHGROVE_MEMBERS(RawKey, family, params);
HASHGROVE_MEMBERS(VerifyOptions, public_key, id, raw, form, backend);
HASHGROVE_MEMBERS(ExportOptions, format, out, raw, bare, symbol, unused, again, der, hardware, prehash);
HASHGROVE_MEMBERS(ImportOptions, format, id, params, public_key, recipients, passphrase, ask_passphrase,
                  costs, quorum, use_default_identity, cache_nodes, hardware, ledger);
HASHGROVE_MEMBERS(SubjectNames, subject, alternatives);
HASHGROVE_MEMBERS(RequestOptions, names, out, unused, prehash, hardware);
HASHGROVE_MEMBERS(CertificateOptions, names, authority, requests, out, is_authority, path_length, days,
                  never_expires, copy_names, purposes, crl_url, prehash, hardware);
HASHGROVE_MEMBERS(CrlOptions, authority, out, previous, is_first, certificates, serials, reason, days,
                  hardware);
HASHGROVE_MEMBERS(CrosscheckOptions, sets, count, required, skipped, seed, emit, threads);
HASHGROVE_MEMBERS(KnownAnswerOptions, files, only, hardware);
HASHGROVE_MEMBERS(ServerAccess, address, ca, token_file, certificate, private_key, insecure);
HASHGROVE_MEMBERS(SubmitOptions, server, retry_for, keep_job, makers);
HASHGROVE_MEMBERS(FetchOptions, server, retry_for, pack, makers);

// What it reports and returns. hashgrove/records.py has a class of each name.
HASHGROVE_MEMBERS(Note, text, code, fields, is_warning);
HASHGROVE_MEMBERS(Progress, stage, done, total);
HASHGROVE_MEMBERS(KeyInfo, id, params, public_key);
HASHGROVE_MEMBERS(Finding, id, condition, problem, params);
HASHGROVE_MEMBERS(PassphraseQuestion, purpose, subject, is_optional, attempt);
HASHGROVE_MEMBERS(SignedFile, file, signature_file, signature, earlier, index, signatures_left);
HASHGROVE_MEMBERS(HistoryEntry, number, time, user, event, id, public_key, first_index, index, next_index,
                  digest, link);
HASHGROVE_MEMBERS(ChainVerdict, entries, heads, problems, since_known_head);
HASHGROVE_MEMBERS(Signature, bytes, index);
HASHGROVE_MEMBERS(Verdict, valid, reason, index);
HASHGROVE_MEMBERS(BatchOutline, keys, params, parts, is_packed, has_shares, has_passphrase, first_id,
                  first_is_stateful, first_has_own_recipient, quorum);
HASHGROVE_MEMBERS(BatchResult, made, earlier, missing, problems, backend, batch, made_in_all, seconds,
                  makers);
HASHGROVE_MEMBERS(BatchPlan, batch, keys_to_make, keys_of_sets, parts_to_make, work, seconds, files,
                  disk_bytes, free_bytes, fits);
HASHGROVE_MEMBERS(Listing, keys, listed, problems);
HASHGROVE_MEMBERS(StatementInfo, maker, subject, batch_id, keys, root, time, recipients, has_other_recipients,
                  quorum, params, checks, backends, check_backends, generators, job_id, tenant,
                  resealed_from);
HASHGROVE_MEMBERS(CheckResult, keys, could_open, opened, rebuilt, problems, maker, statements, first_findings,
                  first_keys, backends, checked, expected_makers, opened_by);
HASHGROVE_MEMBERS(CopyResult, written, earlier, left, problems, unvouched, is_batch);
HASHGROVE_MEMBERS(KeyStatus, state, signatures_left, explanation, code, key, next_index, ledger, is_counted);
HASHGROVE_MEMBERS(LedgerChange, ledger, changed);
HASHGROVE_MEMBERS(KeyRange, first_index, end_index, recipients);
HASHGROVE_MEMBERS(RecordDetails, range, shares, signatures, is_stateful, status, check, backend,
                  check_backend, generator, create_time, passphrase_costs, passphrase_fingerprint, format,
                  quorum, spent_below);
HASHGROVE_MEMBERS(KeyDetails, key, record, fingerprint);
HASHGROVE_MEMBERS(ExportFormat, name, is_private, is_binary);
HASHGROVE_MEMBERS(ExportResult, is_private, public_key, batch, cache_file, next_index);
HASHGROVE_MEMBERS(ImportResult, key, file, next_index, was_compared, is_outdated);
HASHGROVE_MEMBERS(IssuedCertificate, file, subject, serial, not_after, index, earlier);
HASHGROVE_MEMBERS(IssuedCrl, number, entries, next_update, index);
HASHGROVE_MEMBERS(PassedOn, keys, officer, passed_to);
HASHGROVE_MEMBERS(SetInfo, params, is_stateful, signature_count_bits, signatures, public_key_bytes,
                  signature_bytes, seed_bytes, work, seconds, backend, listed_in);
HASHGROVE_MEMBERS(BackendInfo, name, is_available, detail);
HASHGROVE_MEMBERS(TreePlace, key, tree, level, index, expected, actual);
HASHGROVE_MEMBERS(Comparison, params, backend, is_baseline, nodes, seconds, difference, compared_with, place);
HASHGROVE_MEMBERS(CrosscheckResult, seed, rows, all_agree, keys_of_each_set);
HASHGROVE_MEMBERS(KnownAnswerResult, matched, differed, computed, unusable);
HASHGROVE_MEMBERS(CpuQuota, cpus, group);
HASHGROVE_MEMBERS(SubmitResult, keys, was_stopped, jobs_in_trouble);
HASHGROVE_MEMBERS(JobInfo, job_id, request_id, state, params, check, recipients, count, keys_made, total_work,
                  completed_work, stored_bytes, create_time, end_time, expire_time, blocked_reason, error,
                  warning, tenant);

template <>
struct Members<IssuedVerdict> {
  static constexpr const char* name = "IssuedVerdict";
  static void each(auto& value, const auto& visit) {
    Members<Verdict>::each(value, visit);
    visit("kind", value.kind);
  }
};

}  // namespace hashgrove::python
