// The options that several commands have. None of them takes a passphrase itself.
#pragma once

#include <ranges>
#include "cli/parser.hpp"
#include "cli/passphrase.hpp"
#include "cli/process.hpp"
#include "hashgrove/custody.hpp"
#include "hashgrove/hashgrove.hpp"

namespace hashgrove::cli {

inline void add_threads(CLI::App* command, unsigned& threads) {
  command->add_option("--threads", threads, "CPU threads (default: OMP_NUM_THREADS, or every CPU allowed)")
      ->type_name("N")
      ->transform(decimal(1, limits::threads));
}

inline void add_backend(CLI::App* command, Hardware& choice) {
  add_text(command, "--backend", "NAME", choice.backend,
           "auto (default), cpu, " + joined(api::backend_names(), ", "));
  add_threads(command, choice.threads);
}

inline Bytes hex_argument(const std::string& option, const std::string& text) {
  const std::optional<Bytes> bytes = from_hex(text);
  if (!bytes) throw CLI::ValidationError(option, in_quotes(text) + " is not an even number of hex digits");
  return *bytes;
}

/// Adds NAME, which prompts, and NAME-file.
inline void add_passphrase(CLI::App* command, const std::string& name, PassphraseSource& source,
                           const std::string& help) {
  CLI::Option* prompt = command->add_flag(name, source.prompt, help);
  add_text(command, name + "-file", "FILE", source.file,
           "The same from a file of one line; - is standard input")
      ->excludes(prompt);
}

/// From "64M", "2 GiB" or "65536k".
inline std::uint64_t parse_kibibytes(const std::string& text) {
  std::uint32_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  const std::string unit = CLI::detail::to_lower(CLI::detail::trim_copy(end));
  for (unsigned shift = 0; const std::string letter : {"k", "m", "g"}) {
    if (error == std::errc{} && (unit == letter || unit == letter + "b" || unit == letter + "ib"))
      return std::uint64_t{count} << shift;
    shift += 10;
  }
  throw CLI::ValidationError("--kdf-memory",
                             in_quotes(text) + " is not a whole number with a unit, such as 64M or 2G");
}

inline void add_sealing(CLI::App* command, const std::string& name, SealingArguments& source,
                        api::PassphraseCosts& costs) {
  add_passphrase(command, name, source, "Seal to a passphrase, which is asked for; alone or beside --to");
  add_text(command, "--kdf", "NAME", costs.kdf,
           "What makes a key of that passphrase: argon2id (default), lyra2 (with BlaMka) or lyra2-blake2b");
  command
      ->add_option_function<std::string>(
          "--kdf-memory", [&costs](const std::string& text) { costs.memory_kib = parse_kibibytes(text); },
          "The memory that takes, each time that a key is opened (default: 2G; 64M suits small machines)")
      ->type_name("SIZE");
  command->add_option("--kdf-passes", costs.passes, "Its passes over that memory (default: 1, or 3 below 2G)")
      ->type_name("N")
      ->transform(decimal(1, limits::kdf_passes));
}

/// Which keys a command is about, and what opens them.
struct KeyArguments {
  api::KeyAccess access;
  std::vector<Path> identities;
  bool prompt = false;
  std::vector<std::string> passphrase_files;

  /// For a command that opens keys. `other_inputs` may name standard input too.
  const api::KeyAccess& for_opening(Console& console, std::vector<Path> other_inputs = {}) {
    if (passphrase_files.size() == 1) console.context["passphrase_file"] = passphrase_files[0];
    other_inputs.push_back(access.key);
    for (const Path& identity : identities) {
      other_inputs.push_back(identity);
      access.identity ? access.more_identities.push_back(identity) : void(access.identity = identity);
    }
    other_inputs.insert(other_inputs.end(), passphrase_files.begin(), passphrase_files.end());
    require_one_reader_of_standard_input(other_inputs);
    PassphraseSource{prompt, passphrase_files.empty() ? std::nullopt : std::optional(passphrase_files[0])}
        .fill_in(access.passphrase, access.ask_passphrase);
    for (const std::string& file : passphrase_files | std::views::drop(1))
      access.more_passphrases.push_back(Passphrase::load(input_path(file)));
    return access;
  }

  /// For messages.
  [[nodiscard]] std::string name() const {
    return (access.id ? in_quotes(*access.id) + " in " : "") + shown(access.key);
  }
};

inline void add_key(CLI::App* command, Path& key, std::optional<std::string>& id,
                    const std::string& name = "KEY",
                    const std::string& help = "A .key file, or with --id a batch folder") {
  add_text(command, name, "", key, help)->required();
  add_text(command, "--id", "ID", id, "Which key of a batch, packed or not, or of a folder of .key files");
}

inline void add_opening(CLI::App* command, KeyArguments& keys, bool with_fragments = true) {
  add_repeated(
      command, "--identity", "FILE", keys.identities,
      "The private key that opens it, or a store URI (default: yours, if it does); repeat for a quorum");
  CLI::Option* prompt =
      command->add_flag("--passphrase", keys.prompt,
                        "Ask for the passphrase that opens it, or the identity (default: when it is needed)");
  add_repeated(command, "--passphrase-file", "FILE", keys.passphrase_files,
               "The same from a file of one line; - is standard input. Repeat for each encrypted identity")
      ->excludes(prompt);
  if (with_fragments) {
    add_repeated(command, "--fragment", "FILE", keys.access.fragments,
                 "A fragment that an officer has passed to your identity; repeat for more");
  }
}

/// Adds NAME, and the two options that go with it.
inline void add_maker(CLI::App* command, const std::string& name, MakerArguments& maker,
                      const std::string& help) {
  CLI::Option* key = add_text(command, name, "FILE", maker.key,
                              help + ": a private key with its certificate, or a store URI");
  add_text(command, name + "-cert", "FILE", maker.certificate, "Its certificate, if that lies elsewhere")
      ->needs(key);
  add_text(command, name + "-passphrase-file", "FILE", maker.passphrase_file,
           "Its passphrase or PIN (default: asked for, when it is needed)")
      ->needs(key);
}

inline void add_known_makers(CLI::App* command, const std::string& name, std::vector<Path>& makers,
                             const std::string& help) {
  add_repeated(command, name, "CERT", makers,
               help + ": its certificate or fingerprint; repeat to allow others");
}

inline void add_quorum(CLI::App* command, std::optional<unsigned>& quorum) {
  command->add_option("--quorum", quorum, "It takes this many of the recipients together to open a key")
      ->type_name("M")
      ->transform(decimal(1, limits::recipients));
}

struct ReportArguments {
  std::optional<Path> file;
  MakerArguments signer;

  [[nodiscard]] std::optional<api::Report> begin(Console& console) const {
    if (!file) return std::nullopt;
    return api::Report({*file, signer.settle(console, "--report-maker")}, console.events());
  }
};

inline void add_report(CLI::App* command, ReportArguments& report) {
  CLI::Option* file = add_text(command, "--report", "FILE", report.file,
                               "Write a report: one HTML page if FILE ends in .html, and otherwise JSON");
  add_maker(command, "--report-maker", report.signer, "Sign the report into FILE.cms");
  command->get_option("--report-maker")->needs(file);
}

inline void add_ledger(CLI::App* command, std::optional<Path>& ledger) {
  add_text(command, "--ledger", "FILE", ledger,
           "Where spent indices are kept (default: ~/.local/state/hashgrove/ledger.db)");
}

inline void add_raw_key(CLI::App* command, api::RawKey& raw) {
  add_text(command, "--family", "NAME", raw.family, "For a raw public key: xmss, xmss-mt or hss");
  add_text(command, "--params", "SET", raw.params, "For a raw public key: its set, which SLH-DSA needs");
}

}  // namespace hashgrove::cli
