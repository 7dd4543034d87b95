// identity, maker and keygen.
#include "cli/batch_options.hpp"
#include "cli/commands.hpp"

namespace hashgrove::cli {
namespace {

struct IdentityArguments {
  std::string file;
  PassphraseSource passphrase;
  std::string name;  // of a maker
};

std::optional<Passphrase> protection_for(const IdentityArguments& arguments, Console& console) {
  console.context["sealing"] = "--passphrase";
  std::optional<Passphrase> passphrase;
  bool ask = false;
  arguments.passphrase.fill_in(passphrase, ask);
  // Nobody should type a passphrase for a name that is taken.
  if (std::error_code unknown; ask && !exists(symlink_status(Path(arguments.file), unknown)))
    passphrase = ask_passphrase({PassphraseQuestion::Purpose::begin_sealing}, console);
  return passphrase;
}

Exit run_maker(const IdentityArguments& arguments, Console& console) {
  const std::string fingerprint =
      api::make_maker(arguments.file, arguments.name, protection_for(arguments, console), console.events());
  const std::string certificate = arguments.file + ".crt";
  console.result({{"maker", arguments.file}, {"certificate", certificate}, {"fingerprint", fingerprint}},
                 table({{"maker", printable(arguments.file)},
                        {"certificate", printable(certificate)},
                        {"fingerprint", fingerprint}}));
  console.say(
      "Whoever can use the first file can sign as this maker. Give the certificate to those who check keys.");
  return Exit::done;
}

Exit run_identity(const IdentityArguments& arguments, Console& console) {
  const std::optional<Passphrase> passphrase = protection_for(arguments, console);
  const std::string fingerprint = api::make_identity(arguments.file, passphrase, console.events());
  const std::string recipient = arguments.file + ".pub";
  console.result({{"identity", arguments.file}, {"recipient", recipient}, {"fingerprint", fingerprint}},
                 table({{"identity", printable(arguments.file)},
                        {"recipient", printable(recipient)},
                        {"fingerprint", fingerprint}}));
  console.say(std::string("Back the identity up: keys sealed to it are lost without it") +
              (passphrase ? " and its passphrase."
                          : ". It is not encrypted, so whoever reads the file can open those keys.") +
              "\nTo seal to it:\n  " +
              command_text({"keygen", "XMSS-SHA2_10_256", "--to", recipient, "--out", "keys"}));
  return Exit::done;
}

Exit run_keygen(BatchArguments& arguments, Console& console) {
  const Events events = stoppable_events(console);
  const api::BatchOptions& options = arguments.settle(console);
  if (arguments.dry_run) return show_plan(api::plan_batch(arguments.out, options, events), 1, console);
  return conclude(api::make_batch(arguments.out, options, events), arguments, console);
}

void add_identity(Parser& parser) {
  const auto [command, options] = parser.add_command<IdentityArguments>(
      "identity", "Make an ML-KEM-1024 key for keys to be sealed to",
      {"identity alice.pem", "identity alice.pem --passphrase"}, run_identity);
  add_text(command, "FILE", "", options->file, "The private key; FILE.pub gets the public one")->required();
  add_passphrase(command, "--passphrase", options->passphrase,
                 "Encrypt it with a passphrase, which is asked for");
}

void add_maker_command(Parser& parser) {
  const auto [command, options] = parser.add_command<IdentityArguments>(
      "maker", "Make an ML-DSA-65 key and certificate, with which to sign statements and reports",
      {"maker maker.pem --name 'Acme factory 3'"}, run_maker);
  add_text(command, "FILE", "", options->file,
           "The private key with its certificate; FILE.crt gets the certificate alone")
      ->required();
  add_text(command, "--name", "TEXT", options->name, "The name in the certificate")->required();
  add_passphrase(command, "--passphrase", options->passphrase,
                 "Encrypt it with a passphrase, which is asked for");
}

void add_keygen(Parser& parser) {
  const auto [command, options] = parser.add_command<BatchArguments>(
      "keygen", "Make a batch of keys, or finish an interrupted one",
      {"keygen XMSS-SHA2_10_256 --count 100 --out keys",
       "keygen SLH-DSA-SHA2-128s --manifest serials.csv --to factory.pub --pack --shard 0/8 --out lot",
       "keygen XMSS-SHA2_20_256 --id firmware --to alice.pem.pub --passphrase --check cross --out root",
       "keygen 15/4 --id firmware --share-to berlin.pub --share-to lima.pub --share-to safe.pub --out "
       "shared"},
      run_keygen);
  add_keygen_options(command, options);
}

}  // namespace

void add_making_commands(Parser& parser) {
  add_identity(parser);
  add_maker_command(parser);
  add_keygen(parser);
}

}  // namespace hashgrove::cli
