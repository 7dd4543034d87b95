#include "cli/console.hpp"

namespace hashgrove::cli {
namespace {

struct Hint {
  Code code;
  /// {name} stands for a field, and {name?} for nothing. The hint applies only if the field is there.
  std::string_view text;
};

constexpr std::string_view give_from = "for that, give --from to 'hashgrove activate'";

constexpr std::array hints = std::to_array<Hint>({
    {Code::option_not_applicable, "leave out --{option}"},
    {Code::option_not_applicable, "give --{in_its_place}"},
    {Code::file_exists, "choose another name"},
    {Code::disk_full, "{path?}free some space and run the command again"},
    {Code::backend_unavailable, "'hashgrove backends' shows what this machine offers"},
    {Code::backend_fault, "{stored_keys?}run 'hashgrove check' on them with another --backend"},
    {Code::backend_fault, "'hashgrove crosscheck' helps to find the fault, and --backend chooses another"},
    {Code::unknown_set, "'hashgrove params' lists the sets"},
    {Code::set_needed,
     "SET is required, unless a --manifest names each key's; 'hashgrove params' lists the sets"},
    {Code::invalid_manifest, "for a header, give --id-column '{header}'"},
    {Code::invalid_manifest, "{id_column?}give --id-column the name or number of the ids' column"},
    {Code::invalid_manifest, "to pass over the column, give --ignore-column '{unused_column}'"},
    {Code::invalid_manifest,
     "{encoding?}give --encoding, such as windows-1252 for Excel in Western Europe and the Americas"},
    {Code::invalid_manifest, "{recipient?}give --to for a recipient of all keys"},
    {Code::invalid_manifest, "{set?}give the command a SET for rows without one"},
    {Code::raw_key_ambiguous, "{family?}give --family xmss or --family xmss-mt"},
    {Code::raw_key_ambiguous, "{bare?}give --bare"},
    {Code::raw_key_ambiguous, "{params?}give it as in --params SLH-DSA-SHA2-128s"},
    {Code::raw_key_ambiguous, "{set?}give it with --params"},
    {Code::bad_usage, "{previous_crl?}give --previous or --first"},
    {Code::invalid_request, "{names?}give --copy-san to take them, or --san"},
    {Code::key_unconfirmed, "--public-key has the import do that"},
    {Code::output_taken, "choose another --out"},
    {Code::other_batch, "{passphrase?}it needs {sealing} or {sealing}-file"},
    {Code::other_batch, "repeat the command that began it, or choose another --out"},
    {Code::other_batch, "a new batch needs --exclude '{earlier_batch}', so that no id gets a second key"},
    {Code::no_room, "free some space, or choose another --out"},
    {Code::no_room, "{loose?}--pack takes less"},
    {Code::not_a_batch, "other commands take a single .key file, or this folder with --id"},
    {Code::batch_damaged, "'hashgrove check' takes each .key file or part alone"},
    {Code::not_packed, "'hashgrove hand-over' takes keys elsewhere"},
    {Code::id_needed, "name the key with --id"},
    {Code::no_such_key, "'hashgrove list' shows a batch's ids"},
    {Code::recipient_needed, "give --to FILE.pub, which 'hashgrove identity FILE' makes"},
    {Code::recipient_needed, "{resealing?}or give --new-passphrase or --new-passphrase-file"},
    {Code::wrong_shares, "give --share-to once for each share, in order, or --to for whole keys"},
    {Code::identity_needed, "{passphrase?}give --passphrase or --passphrase-file"},
    {Code::identity_needed,
     "a private key that opens it is named with --identity; 'hashgrove inspect' shows a key's recipients"},

    {Code::wrong_passphrase, "it came from '{passphrase_file}'"},
    {Code::wrong_passphrase, "{other_recipients?}if it is that of an identity, name that with --identity"},
    {Code::wrong_passphrase, "{begun?}give that, or choose another --out"},
    {Code::passphrase_unused, "{resealing?}to seal to one, give --new-passphrase or --new-passphrase-file"},
    {Code::passphrase_too_costly,
     "for a new passphrase, --kdf-memory 64M is the standard's choice for small machines"},
    {Code::quorum_needed,
     "give --identity for each recipient who is here, and --fragment for each who has run 'hashgrove "
     "fragment'"},
    {Code::invalid_quorum, "{quorum?}give --quorum, which is 1 if any one recipient is to do"},
    {Code::maker_unusable, "{certificate?}name it with {maker_option}-cert, or see 'hashgrove maker'"},
    {Code::no_statement, "{earlier_maker?}if you trust that one, name its certificate with --made-by"},
    {Code::no_statement, "{maker?}without --maker, the copies get no statement"},
    {Code::no_statement, "{maker_to_sign?}reseal with --maker to sign one for them"},
    {Code::maker_unchecked, "{recipients?}give --to for each recipient that you expect"},
    {Code::maker_unchecked, "{signer?}give --maker with the certificate of the maker that you expect"},
    {Code::signature_exists, "remove it, choose another name, or give --replace"},
    {Code::stopped,
     "what is finished is kept, and the same command, without any --replace, goes on with the rest"},
    {Code::invalid_digest, "{taken_as_file?}to sign what it is the digest of, give --digest"},
    {Code::unfit_prehash, "give --prehash {fitting}"},
    {Code::cache_damaged, "use a sound copy of the key, or give --rebuild to sign from its seed"},
    {Code::key_inactive, "if it has never signed, run 'hashgrove activate' on it with --unused"},
    {Code::key_use_unknown,
     "if no copy of it has ever signed, give --unused. Otherwise name its ledger with --ledger, or run "
     "'hashgrove activate' with --from first"},
    {Code::key_in_doubt, give_from},
    {Code::key_in_doubt, "{own_ledger?}--ledger names the key's own ledger"},
    {Code::key_exported,
     "{repeatable?}give --again only if the first export has never signed and never will"},
    {Code::ledger_unusable, "name one with --ledger"},
    {Code::ledger_damaged, give_from},
    {Code::ledger_copied, give_from},
    {Code::ledger_copied, "'hashgrove ledger release' prepares the original for a move"},
    {Code::ledger_released, "run 'hashgrove ledger adopt' in the one place where it is to go on"},
    {Code::tls_mismatch, "{authority?}give its authority with --ca"},
    {Code::tls_mismatch, "{server_tls?}it may have been started with --insecure"},
    {Code::tls_mismatch, "{private_key?}if its key is in another file, give --key"},
    {Code::server_unreachable, "{client_tls?}give --ca in place of --insecure"},
    {Code::server_unreachable, "{certificate?}--cert must include any intermediate certificates"},
    {Code::unauthenticated, "check --token-file, or --cert and --key"},
    {Code::keys_lost,
     "choose another --out for new keys; 'hashgrove list --missing' prints a manifest of them"},
    {Code::many_files, "--pack writes many keys to a file"},
    {Code::keys_unsound, "'hashgrove check' names them all"},
    {Code::keys_checked_less, "'hashgrove check' with an identity and another --backend rebuilds the keys"},
    {Code::key_handed_over, "where it goes, activate it with --from {next_index}"},
    {Code::job_left, "'hashgrove jobs delete {job_id}' erases it sooner"},
});

/// Nothing if a field is missing.
std::optional<std::string> filled_in(std::string_view text, const Fields& fields) {
  std::string filled;
  for (std::size_t open = 0; (open = text.find('{')) != std::string_view::npos;
       text.remove_prefix(text.find('}') + 1)) {
    const std::string_view name = text.substr(open + 1, text.find('}') - open - 1);
    const auto field = fields.find(std::string(name.substr(0, name.find('?'))));
    if (field == fields.end()) return std::nullopt;
    filled.append(text.substr(0, open)).append(name.ends_with('?') ? "" : printable(field->second));
  }
  return filled.append(text);
}

}  // namespace

std::string hint_for(Code code, const Fields& fields) {
  std::vector<std::string> clauses;
  for (const Hint& hint : hints) {
    if (const auto clause = hint.code == code ? filled_in(hint.text, fields) : std::nullopt)
      clauses.push_back(*clause);
  }
  if (fields.contains("job_stays")) clauses.emplace_back("run the same command again to go on with the job");
  return joined(clauses, "; ");
}

}  // namespace hashgrove::cli
