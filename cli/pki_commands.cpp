// csr, cert and crl.
#include <format>

#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "hashgrove/pki.hpp"

namespace hashgrove::cli {
namespace {

template <class Options>
struct IssuingArguments : KeyArguments {
  Options options{};
};

constexpr unsigned most_days = 2'900'000;

std::string with_index(const std::optional<std::uint64_t>& index, JsonFields& fields) {
  if (index) fields.emplace_back("index", std::to_string(*index));
  return index ? std::format(", with index {}.", *index) : ".";
}

/// What cost an index must not be lost in a pipe.
void require_named_file(const Path& out) {
  if (is_standard_output(out))
    throw InputError("this is written only to a file, so give --out a name", Code::bad_usage);
}

template <class Options>
std::pair<CLI::App*, Options*> add_issuing(
    std::pair<CLI::App*, IssuingArguments<Options>*> added, const std::string& key = "KEY",
    const std::string& help = "A .key file, or with --id a batch folder") {
  const auto [command, arguments] = added;
  add_key(command, arguments->access.key, arguments->access.id, key, help);
  add_opening(command, *arguments);
  add_ledger(command, arguments->access.ledger);
  add_backend(command, arguments->options.hardware);
  return {command, &arguments->options};
}

CLI::Option* add_names(CLI::App* command, api::SubjectNames& names, std::optional<std::string>& prehash) {
  CLI::Option* subject = add_text(command, "--subject", "NAME", names.subject,
                                  "As in '/O=Acme/CN={id}', where {id} is the key's id");
  add_repeated(command, "--san", "NAME", names.alternatives,
               "An alternative name: DNS:, email:, URI: or IP: with a value; repeat for more");
  add_text(command, "--prehash", "HASH", prehash, "Publish an SLH-DSA key as one for this pre-hash alone")
      ->needs(subject);
  return subject;
}

Exit run_csr(IssuingArguments<api::RequestOptions>& arguments, Console& console) {
  require_named_file(arguments.options.out);
  const api::KeyAccess& keys = arguments.for_opening(console);
  const api::CopyResult result =
      api::make_requests(keys, arguments.options, stopping_once_it_signs(copying_events(console)));
  console.summary("Wrote " + counted(result.written, "request") + " to " + shown(arguments.options.out) +
                  (result.earlier > 0 ? std::format("; {} had been there already", result.earlier) : "") +
                  (result.left > 0 ? ". NOT written: " + counted(result.left, "request") + "." : "."));
  return answer(result.problems == 0);
}

void add_csr(Parser& parser) {
  const auto [command, options] =
      add_issuing(parser.add_command<IssuingArguments<api::RequestOptions>>(
                      "csr", "Write a certificate request for a key, or for each key of a batch",
                      {"csr lot --subject '/O=Acme/CN={id}' --out requests",
                       "csr keys/signer.key --subject /CN=signer --out signer.csr"},
                      run_csr),
                  "KEY|DIR", "A .key file, a batch, or a folder of .key files");
  add_names(command, options->names, options->prehash)->required();
  add_text(command, "--out", "PATH", options->out,
           "The folder for each ID.csr; for one key, also a file that ends in .csr")
      ->required();
  command->add_flag("--unused", options->unused,
                    "Activate stateful keys that the ledger lacks; no copy of them has ever signed");
}

Exit run_cert(IssuingArguments<api::CertificateOptions>& arguments, Console& console) {
  api::CertificateOptions& options = arguments.options;
  if (!options.authority && options.names.subject.empty())
    throw InputError("give --subject for a self-signed certificate, or --ca and --csr to issue others",
                     Code::bad_usage);
  if (options.out) require_named_file(*options.out);
  const api::KeyAccess& key = arguments.for_opening(console, options.requests);
  std::ranges::transform(options.requests, options.requests.begin(), input_path);
  ignore_broken_pipes();
  const auto show = [&](const api::IssuedCertificate& one) {
    JsonFields fields = {{"file", one.file.native()},
                         {"subject", one.subject},
                         {"serial", one.serial},
                         {"not_after", one.not_after}};
    if (one.earlier) fields.emplace_back("earlier", true);
    const std::string ending = with_index(one.index, fields);
    console.result(fields,
                   std::format("{} {} for {}: serial {}, until {}{}", one.earlier ? "Had issued" : "Issued",
                               shown(one.file), in_quotes(one.subject), one.serial, one.not_after, ending));
  };
  api::issue_certificates(key, options, show, stopping_once_it_signs(console.events()));
  return Exit::done;
}

void add_cert(Parser& parser) {
  const auto [command, options] = add_issuing(parser.add_command<IssuingArguments<api::CertificateOptions>>(
      "cert", "Make a self-signed certificate, or issue certificates for requests",
      {"cert root/root.key --subject '/O=Acme/CN=Acme root' --out root.crt",
       "cert root/root.key --ca root.crt --csr requests --out certificates"},
      run_cert));
  CLI::Option* subject = add_names(command, options->names, options->prehash);
  CLI::Option* authority = add_text(command, "--ca", "CERT", options->authority,
                                    "The key's own certificate, to issue others under")
                               ->excludes(subject);
  CLI::Option* requests =
      add_text(command, "--csr", "FILE", options->requests, "Requests of any algorithm, or folders of them")
          ->needs(authority);
  authority->needs(requests);
  add_text(command, "--out", "PATH", options->out,
           "A new file, or for several requests a folder (default: NAME.crt beside each request)");
  command
      ->add_option_function<std::string>(
          "--kind", [kind = &options->is_authority](const std::string& name) { *kind = name == "ca"; },
          "ca or end-entity (default: ca if it is self-signed)")
      ->type_name("KIND")
      ->check(CLI::IsMember({"ca", "end-entity"}).description(""));
  command
      ->add_option("--path-length", options->path_length,
                   "How many authorities may stand below it (default: any below a root, and otherwise 0)")
      ->type_name("N")
      ->transform(decimal(0, 100));
  CLI::Option* days =
      command
          ->add_option("--days", options->days,
                       "How long it is valid (default: 20 years for a root, 10 for a ca, and otherwise 1)")
          ->type_name("N")
          ->transform(decimal(1, most_days));
  command->add_flag("--no-expiry", options->never_expires, "It is valid for ever")->excludes(days);
  command
      ->add_flag("--copy-san", options->copy_names, "Take the alternative names that each request asks for")
      ->needs(requests);
  add_repeated(command, "--purpose", "NAME", options->purposes,
               "An extended key usage, such as codeSigning; repeat for more");
  add_text(command, "--crl-url", "URL", options->crl_url, "Where its issuer's CRL is published");
}

Exit run_crl(IssuingArguments<api::CrlOptions>& arguments, Console& console) {
  require_named_file(arguments.options.out);
  const api::IssuedCrl crl =
      api::issue_crl(arguments.for_opening(console), arguments.options, console.events());
  JsonFields fields = {{"file", arguments.options.out.native()},
                       {"number", crl.number},
                       {"entries", static_cast<std::uint32_t>(crl.entries)},
                       {"next_update", crl.next_update}};
  const std::string ending = with_index(crl.index, fields);
  console.result(fields, std::format("Issued {}: CRL number {}, which revokes {} and is due again at {}{}",
                                     shown(arguments.options.out), crl.number,
                                     counted(crl.entries, "certificate"), crl.next_update, ending));
  return Exit::done;
}

void add_crl(Parser& parser) {
  const auto [command, options] = add_issuing(parser.add_command<IssuingArguments<api::CrlOptions>>(
      "crl", "Issue a list of revoked certificates",
      {"crl root/root.key --ca root.crt --first --out 1.crl",
       "crl root/root.key --ca root.crt --previous 1.crl --revoke lost.crt --out 2.crl"},
      run_crl));
  add_text(command, "--ca", "CERT", options->authority, "The key's own certificate")->required();
  add_text(command, "--out", "FILE", options->out, "The new file")->required();
  CLI::Option* previous =
      add_text(command, "--previous", "CRL", options->previous, "The latest CRL, whose entries it keeps");
  command->add_flag("--first", options->is_first, "This authority has never issued one")->excludes(previous);
  add_text(command, "--revoke", "CERT", options->certificates, "Certificates to revoke");
  add_repeated(command, "--revoke-serial", "HEX", options->serials, "The same by its serial number");
  add_text(command, "--reason", "NAME", options->reason,
           "Why they are revoked, such as keyCompromise or superseded");
  command->add_option("--days", options->days, "Until the next CRL is due (default: 30)")
      ->type_name("N")
      ->transform(decimal(1, most_days));
}

}  // namespace

void add_pki_commands(Parser& parser) {
  add_csr(parser);
  add_cert(parser);
  add_crl(parser);
}

}  // namespace hashgrove::cli
