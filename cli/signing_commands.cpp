// sign and verify.
#include "cli/commands.hpp"
#include "cli/process.hpp"
#include "hashgrove/pki.hpp"

namespace hashgrove::cli {
namespace {

void add_form(CLI::App* command, api::SignatureForm& form) {
  const auto add_context = [&](const char* name, const char* type, const char* help, const auto& take) {
    return command->add_option_function<std::string>(name, take, help)
        ->type_name(type)
        ->transform(user_text());
  };
  const auto as_text = [&form](const std::string& text) { form.context.assign(text.begin(), text.end()); };
  const auto as_hex = [&form](const std::string& hex) { form.context = hex_argument("--context-hex", hex); };
  CLI::Option* text = add_context("--context", "TEXT", "SLH-DSA's context string", as_text);
  add_context("--context-hex", "HEX", "The same as bytes", as_hex)->excludes(text);
  add_text(command, "--prehash", "HASH", form.prehash,
           "HashSLH-DSA: the signature is of the file's digest, by SHA2-256, SHA2-512, SHAKE-128, SHAKE-256 "
           "or the like");
  command->add_flag("--digest", form.is_digest,
                    "With a pre-hash: FILE holds the digest, in binary or in hex");
  command->add_flag("--bare", form.bare, "An LMS signature without HSS's level count");
}

struct SignArguments : KeyArguments {
  api::SignFilesOptions options;
  std::string format = "raw";
};

void show_signature(const SignedFile& done, const Path& as_typed, Console& console) {
  JsonFields fields = {{"file", as_typed.native()}, {"signature", done.signature_file.native()}};
  if (done.earlier) fields.emplace_back("earlier", true);
  if (done.index) fields.emplace_back("index", std::to_string(*done.index));
  if (done.earlier) {
    console.result(fields, shown(as_typed) + " is signed already, in " + shown(done.signature_file) + ".");
    return;
  }
  std::string text = "Signed " + shown(as_typed) +
                     (done.signature_file.empty() ? "" : " into " + shown(done.signature_file));
  if (done.index) text += std::format(" with index {}", *done.index);
  if (done.signatures_left) {
    fields.emplace_back("signatures_left", std::to_string(*done.signatures_left));
    text += std::format("; {} left", *done.signatures_left);
  }
  if (done.signature_file.empty()) write_standard_output(done.signature, console);
  done.signature_file.empty() ? console.say(text + ".") : console.result(fields, text + ".");
}

Exit run_sign(SignArguments& arguments, Console& console) {
  api::SignFilesOptions& options = arguments.options;
  if ((arguments.format == "cms") != options.cms_certificate.has_value())
    throw InputError("--format cms and --cert go together", Code::bad_usage);
  const api::KeyAccess& key = arguments.for_opening(console, options.files);
  Path input_as_typed;
  for (Path& file : options.files) {
    if (input_path(file) == standard_input) input_as_typed = std::exchange(file, standard_input);
  }
  if (options.out && is_standard_output(*options.out)) {
    require_standard_output(console, true);
    options.out = Path();
  }
  // A reader that goes away does not stop the rest.
  ignore_broken_pipes();
  Events events = stopping_once_it_signs(console.events());
  events.on_signature = [&](const SignedFile& done) {
    show_signature(done, done.file == standard_input ? input_as_typed : done.file, console);
  };
  return api::sign_files(key, options, events) == 0 ? Exit::done : Exit::bad_input;
}

void add_sign(Parser& parser) {
  const auto [command, arguments] = parser.add_command<SignArguments>(
      "sign", "Sign files",
      {"sign keys/key-000001.key image.bin --out image.sig", "sign lot --id SN-0042 image.bin",
       "sign firmware.key images/*.bin --out-dir signatures",
       "sign root.key image.sha256 --prehash SHA2-256 --digest --out image.sig"},
      run_sign);
  api::SignFilesOptions& options = arguments->options;
  add_key(command, arguments->access.key, arguments->access.id);
  add_opening(command, *arguments);
  add_ledger(command, arguments->access.ledger);
  add_text(command, "FILE", "", options.files, "What to sign; - is standard input")->required();
  CLI::Option* out = add_text(command, "--out", "SIG", options.out,
                              "The signature of one file; - is standard output (default: FILE.sig)");
  add_text(command, "--out-dir", "DIR", options.out_folder, "Write each FILE's NAME.sig there")
      ->excludes(out);
  command->add_flag("--replace", options.replace, "Write over an earlier signature of the same size");
  command
      ->add_option("--format", arguments->format, "raw (default), or cms for detached SignedData in FILE.p7s")
      ->type_name("NAME")
      ->check(CLI::IsMember({"raw", "cms"}).description(""));
  add_text(command, "--cert", "CERT", options.cms_certificate,
           "For cms: the key's certificate, or its chain");
  add_form(command, options.form);
  command->add_flag("--deterministic", options.how.deterministic, "SLH-DSA: add no fresh randomness");
  CLI::Option* cross = command->add_flag_callback(
      "--cross-check", [&options] { options.how.cross_check = true; },
      "SLH-DSA: build each tree's second copy on another back end (default: on other lanes of the same)");
  command
      ->add_flag_callback(
          "--no-cross-check", [&options] { options.how.cross_check = false; },
          "SLH-DSA: build each tree only once. A fault of the machine may then allow forgery")
      ->excludes(cross);
  command->add_flag("--rebuild", options.how.rebuild,
                    "SLH-DSA: if the key's tree cache is damaged, build the tree from the seed");
  add_backend(command, options.hardware);
}

struct VerifyArguments {
  api::VerifyOptions options;
  Path file;
  Path signature;
  std::optional<Path> issuer;
};

Exit run_verify(VerifyArguments& arguments, Console& console) {
  Path& key = arguments.options.public_key;
  const SignatureForm& form = arguments.options.form;
  if (arguments.issuer ? !arguments.file.empty() : arguments.signature.empty())
    throw InputError("give PUB, FILE and SIG, or else --issuer and one FILE; see 'hashgrove verify --help'",
                     Code::bad_usage);
  if (arguments.issuer && (!form.context.empty() || !form.prehash.empty() || form.bare || form.is_digest))
    throw InputError("with --issuer, the file itself says how it was signed", Code::bad_usage);
  if (arguments.issuer) arguments.file = std::exchange(key, *arguments.issuer);
  require_one_reader_of_standard_input({key, arguments.file, arguments.signature});
  key = input_path(key);
  const api::IssuedVerdict verdict =
      arguments.issuer ? api::verify_issued(input_path(arguments.file), arguments.options)
                       : api::IssuedVerdict{api::verify_signature_file(input_path(arguments.file),
                                                                       input_path(arguments.signature),
                                                                       arguments.options, console.events()),
                                            ""};
  const std::string what = verdict.kind.empty() ? "the signature" : "the " + verdict.kind + "'s signature";
  JsonFields fields = {{"valid", verdict.valid}};
  if (verdict.index) fields.emplace_back("index", std::to_string(*verdict.index));
  if (!verdict.kind.empty()) fields.emplace_back("kind", verdict.kind);
  if (!verdict.valid) fields.emplace_back("reason", verdict.reason);
  console.result(fields, verdict.valid
                             ? "OK: " + what + " is valid" +
                                   (verdict.index ? ", with index " + std::to_string(*verdict.index) : "") +
                                   "."
                             : "FAILED: " + what + " is invalid: " + verdict.reason + ".");
  return answer(verdict.valid);
}

void add_verify(Parser& parser) {
  const auto [command, arguments] = parser.add_command<VerifyArguments>(
      "verify", "Say whether a signature is valid",
      {"verify keys/key-000001.pub image.bin image.sig", "verify raw.pub image.bin image.sig --family xmss",
       "verify --issuer root.crt device.crt"},
      run_verify);
  api::VerifyOptions& options = arguments->options;
  add_key(command, options.public_key, options.id, "PUB",
          "A public key in PEM, DER or raw, a certificate, a .key file, or with --id a batch folder");
  add_text(command, "FILE", "", arguments->file, "What was signed; - is standard input");
  add_text(command, "SIG", "", arguments->signature, "The signature, raw or in CMS");
  add_text(command, "--issuer", "CERT", arguments->issuer,
           "Verify a certificate, request or CRL, which then stands in the place of PUB");
  add_raw_key(command, options.raw);
  add_form(command, options.form);
  add_text(command, "--backend", "NAME", options.backend, "auto (default), or a CPU back end");
}

}  // namespace

Events stopping_once_it_signs(Events events) {
  events.should_stop = stop_requested;
  events.on_progress = [show = events.on_progress, caught = false](const Progress& progress) mutable {
    if (progress.stage == "signing" && !std::exchange(caught, true)) catch_stop_signals(false);
    show(progress);
  };
  return events;
}

void add_signing_commands(Parser& parser) {
  add_sign(parser);
  add_verify(parser);
}

}  // namespace hashgrove::cli
