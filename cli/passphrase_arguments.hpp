// The options for passphrases. None of them takes the passphrase itself.
#pragma once

#include "cli/parser.hpp"
#include "host/limits.hpp"

namespace hashgrove::cli {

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
  const std::string unit = ascii_upper(trimmed({end, text.data() + text.size()}));
  for (unsigned shift = 0; const std::string letter : {"K", "M", "G"}) {
    if (error == std::errc{} && (unit == letter || unit == letter + "B" || unit == letter + "IB"))
      return std::uint64_t{count} << shift;
    shift += 10;
  }
  throw CLI::ValidationError("--kdf-memory",
                             in_quotes(text) + " is not a whole number with a unit, such as 64M or 2G");
}

inline void add_sealing_passphrase(CLI::App* command, const std::string& name, SealingOptions& options) {
  add_passphrase(command, name, options.source,
                 "Seal to a passphrase, which is asked for; alone or beside --to");
  KdfChoice* kdf = &options.kdf;
  command
      ->add_option_function<std::string>(
          "--kdf", [kdf](const std::string& text) { kdf->function = kdf_function_named(text); },
          "What makes a key of that passphrase: argon2id (default), lyra2 (with BlaMka) or lyra2-blake2b")
      ->type_name("NAME");
  command
      ->add_option_function<std::string>(
          "--kdf-memory", [kdf](const std::string& text) { kdf->memory_kib = parse_kibibytes(text); },
          "The memory that takes, each time that a key is opened (default: 2G; 64M suits small machines)")
      ->type_name("SIZE");
  command->add_option("--kdf-passes", kdf->passes, "Its passes over that memory (default: 1, or 3 below 2G)")
      ->type_name("N")
      ->transform(decimal(1, limits::kdf_passes));
}

}  // namespace hashgrove::cli
