#include "cli/mpi/arguments.hpp"

#include "cli/batch_arguments.hpp"

namespace hashgrove::cli {
namespace {

struct MpiOptions : KeygenOptions {};

/// The parser calls this. The work is left to its caller.
Exit run(MpiOptions& /*options*/, Console& /*console*/) { return Exit::done; }

}  // namespace

std::optional<KeygenOptions> parse_mpi_arguments(int argc, const char* const* argv, Console& console) {
  std::vector<const char*> words(argv, argv + argc);
  const auto first =
      std::find_if(words.begin() + 1, words.end(), [](std::string_view word) { return word != "--json"; });
  if (first == words.end() ||
      (std::string_view(*first) != "keygen" && std::string_view(*first) != "--version"))
    words.insert(first, "keygen");

  Parser parser(console, "hashgrove-mpi");
  const auto [command, options] = parser.add_command<MpiOptions>(
      "keygen",
      "Make a batch of keys on the ranks that mpirun or srun starts. The word keygen may be left out",
      {"SLH-DSA-SHA2-128s --manifest serials.csv --to factory.pub --pack --out lot"});
  add_keygen_options(command, options);
  parser.parse_and_run(static_cast<int>(words.size()), words.data());
  return parser.has_run() ? std::optional<KeygenOptions>(*options) : std::nullopt;
}

}  // namespace hashgrove::cli
