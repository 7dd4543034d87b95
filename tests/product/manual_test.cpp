// Runs the commands that the README and the docs show.
#include <regex>
#include <set>

#include "host/base/text.hpp"
#include "tests/product/served_program.hpp"
#include "tests/support/trees.hpp"

namespace hashgrove::testing {
namespace {

const std::filesystem::path checkout = paths::checkout;

Words manual_pages() {
  Words pages = {"README.md"};
  for (const auto& entry : std::filesystem::directory_iterator(checkout / "docs")) {
    if (entry.path().extension() == ".md") pages.push_back("docs/" + entry.path().filename().native());
  }
  std::ranges::sort(pages);
  return pages;
}

/// A guide is one story: each of its indented lines is a command, and each builds on those before it.
bool is_guide(const std::string& page) { return page.starts_with("docs/guide-"); }

struct Example {
  std::string heading;
  std::string command;   // with `hashgrove` for `./run`
  std::string prints{};  // if that is shown

  /// With placeholders, so it cannot be run.
  [[nodiscard]] bool is_synopsis() const {
    return std::regex_search(command, std::regex(R"(\[|\b(KEY|DIR|FILE|SET|SHELL)\b)"));
  }

  [[nodiscard]] bool needs_absent_server() const {
    return std::regex_search(command, std::regex("^hashgrove (serve|database|submit|jobs|health|token)")) &&
           HASHGROVE_HAS_SERVER == 0;
  }

  [[nodiscard]] bool needs_absent_mpi() const {
    return std::regex_search(command, std::regex("^(build/env/bin/)?mpirun")) &&
           !std::filesystem::exists(paths::mpirun);
  }
};

/// Indented lines that call the program or begin a recipe, with the further indented ones that continue them.
/// The other verbs of ./run are .ci/run's to try.
std::vector<Example> examples_in(const std::string& page) {
  const std::regex call(
      R"(    (\$ )?((?:hashgrove|\./run|grep|sha256sum|build/env/bin/mpirun) (?!(?:test|simulate|build|install|bench|package|wheel|lint|fuzz)\b).*))");
  const std::regex any_line(R"(    (\$ )?(\S.*))");
  std::vector<Example> examples;
  std::string heading;
  bool continues = false;
  bool after_prompt = false;
  for (const std::string& line : lines_of(read_text(checkout / page))) {
    if (line.starts_with('#')) heading = line.substr(line.find(' ') + 1);
    std::smatch parts;
    if (std::exchange(after_prompt, false)) {
      examples.back().prints = trimmed(line);
    } else if (continues && line.starts_with("     ")) {
      examples.back().command += "\n" + line;
    } else {
      continues = std::regex_match(line, parts, is_guide(page) ? any_line : call);
      after_prompt = continues && parts[1].matched;
      if (continues)
        examples.push_back(
            {heading, std::regex_replace(parts[2].str(), std::regex(R"(^\./run)"), "hashgrove")});
    }
  }
  return examples;
}

/// The tools that recipes call by their paths in a checkout, and that guides call by name.
constexpr const char* shell_functions = R"(hashgrove() { "$PROGRAM" "$@"; }
  build/env/bin/openssl() { "$OPENSSL" "$@"; }
  build/env/bin/protoc() { "$PROTOC" "$@"; }
  build/env/bin/mpirun() { "$MPIRUN" --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,sm "$@"; }
  openssl() { build/env/bin/openssl "$@"; }
  mpirun() { PATH="${PROGRAM%/*}:$PATH" build/env/bin/mpirun "$@"; }
)";

/// The files that examples outside the guides take for granted.
constexpr const char* given_everywhere = R"(mkdir images; cp -r "$CHECKOUT/examples" "$CHECKOUT/README.md" .
  for name in image.bin images/a.bin images/b.bin image_v1_digest.bin header.digest; do echo $name > $name; done
  printf 'SN-0041\nSN-0042\n' > serials.csv
  for name in berlin lima safe old.pem new.pem; do hashgrove identity $name; done)";

/// What a section's examples need beyond those.
std::string given_in(const std::string& heading) {
  const std::map<std::string, std::string> given = {
      {"Big batches", "hashgrove identity factory"},
      {"Adding to earlier batches",
       "hashgrove identity factory; hashgrove keygen 5/4 --id SN-0041 --out january; hashgrove keygen 5/4 "
       "--out february"},
      {"MPI", R"(hashgrove identity factory; mkdir build; ln -s "${PROGRAM%/*}" build/bin)"},
      {"The sealed state",
       R"(hashgrove keygen 5/4 --out keys; ln -s config .config; ln -s "$CHECKOUT/proto" .)"},
      {"Many files",
       "hashgrove keygen 5/4 --id firmware --out keys; hashgrove activate keys/firmware.key --unused"},
      {"Pre-hash signatures", "hashgrove keygen SLH-DSA-SHA2-128f --id root --out ."},
      {"Moving a ledger", "hashgrove keygen 5/4 --id k --out keys; hashgrove activate keys/k.key --unused"},
      {"Handing a key over", "hashgrove keygen 5/4 --id firmware --out keys"},
      {"Retiring a key", "hashgrove keygen 5/4 --id firmware --out keys"},
      {"Resealing",
       "hashgrove identity config/hashgrove/identity.pem; hashgrove keygen 5/4 --id firmware --out keys --to "
       "old.pem.pub --to config/hashgrove/identity.pem.pub"}};
  return given.contains(heading) ? given.at(heading) : "";
}

class SlowManual : public ServedProgram, public ::testing::WithParamInterface<std::string> {
 protected:
  /// Passphrases come from a file and are cheap, and the server has another port.
  void run_example(const Example& example) {
    std::string command = example.command;
    if (command.starts_with("hashgrove serve") &&
        !std::regex_search(command, std::regex("--init|--check-config"))) {
      serve(split(trimmed(command.substr(0, command.find('#')).substr(10)), ' '));
      return;
    }
    if (command.find("# asks for it") != std::string::npos)
      command.insert(command.find('#'), " --passphrase ");
    const bool seals = std::regex_search(command, std::regex("^hashgrove (keygen|reseal).*passphrase"));
    command = std::regex_replace(
        command, std::regex("passphrase( |$)"),
        seals ? "passphrase-file image.bin --kdf-memory 1M " : "passphrase-file image.bin ");
    run_script(std::regex_replace(exports + command, std::regex("localhost:50051"), address), example.prints);
    if (command.starts_with("export ")) exports += command + "\n";
  }

  void run_script(const std::string& script, const std::string& prints = "") const {
    const Outcome outcome = Child({"bash", "-eo", "pipefail", "-c", shell_functions + script}, scratch.path(),
                                  {{"PROGRAM", paths::program},
                                   {"OPENSSL", paths::openssl},
                                   {"PROTOC", paths::protoc},
                                   {"MPIRUN", paths::mpirun},
                                   {"CHECKOUT", checkout},
                                   {"HOME", scratch.path()},
                                   {"TMPDIR", scratch.path()},
                                   {"XDG_CONFIG_HOME", scratch / "config"},
                                   {"XDG_STATE_HOME", scratch / "ledgers"}})
                                .wait();
    EXPECT_EQ(outcome.status, 0) << script << "\n" << outcome.out << outcome.err;
    const std::regex timing(R"( in [^(]*\([^)]*/s\))");
    EXPECT_THAT(std::regex_replace(outcome.out + outcome.err, timing, ""),
                HasSubstr(std::regex_replace(prints, timing, "")));
  }

  void start_afresh(const std::string& heading) {
    server.reset();
    for (const auto& entry : std::filesystem::directory_iterator(scratch.path())) remove_all(entry.path());
    run_script(std::string(given_everywhere) + "\n" + given_in(heading));
  }

  std::string exports;  // the `export` lines so far, since each command gets a shell of its own
};

TEST_P(SlowManual, ShowsCommandsThatWork) {
  const std::vector<Example> examples = examples_in(GetParam());
  if (is_guide(GetParam())) {
    if (std::ranges::any_of(examples, &Example::needs_absent_server)) GTEST_SKIP() << "it needs the server";
    run_script(R"(cp -r "$CHECKOUT/examples" .)");
    for (const Example& example : examples) {
      if (!example.needs_absent_mpi()) run_example(example);
      if (HasFailure()) break;
    }
    return;
  }
  std::optional<std::string> section;
  for (const Example& example : examples) {
    if (example.is_synopsis() || example.needs_absent_server() || example.needs_absent_mpi()) continue;
    if (std::exchange(section, example.heading) != example.heading) start_afresh(example.heading);
    run_example(example);
  }
  if (!section) GTEST_SKIP() << "all its examples need the server";
}

Words pages_with_examples() {
  Words pages = manual_pages();
  std::erase_if(pages, [](const std::string& page) {
    return std::ranges::all_of(examples_in(page), &Example::is_synopsis);
  });
  return pages;
}

INSTANTIATE_TEST_SUITE_P(Each, SlowManual, ::testing::ValuesIn(pages_with_examples()),
                         [](const auto& test) { return test_name(test.param); });

std::set<std::string> matches_in(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

using Manual = Program;

TEST_F(Manual, AndTheProgramHaveTheSameOptions) {
  constexpr const char* option = "(--[a-z][a-z-]*)";
  std::string all_pages;
  for (const std::string& page : manual_pages()) {
    all_pages += read_text(checkout / page);
    for (const Example& example : examples_in(page)) {
      if (!example.command.starts_with("hashgrove")) continue;
      const std::string help = run({split(example.command, ' ').at(1), "--help"}).out;
      EXPECT_THAT(matches_in(example.command, option), ::testing::IsSubsetOf(matches_in(help, option)))
          << example.command;
    }
  }
  const std::set<std::string> commands = matches_in(run({"--help"}).out, "\n  ([a-z][a-z-]+)  ");
  EXPECT_GE(commands.size(), 20U);
  const std::set<std::string> documented = matches_in(all_pages, option);
  for (const std::string& command : commands) {
    EXPECT_THAT(all_pages, HasSubstr("hashgrove " + command));
    for (const std::string& name : matches_in(run({command, "--help"}).out, option))
      EXPECT_TRUE(documented.contains(name)) << command << " " << name;
  }
}

TEST_F(Manual, HasNoBrokenLinks) {
  const auto anchors_of = [](const std::filesystem::path& page) {
    std::set<std::string> anchors;
    for (std::string heading : matches_in("\n" + read_text(page), "\n#+ (.*)")) {
      std::ranges::transform(heading, heading.begin(),
                             [](unsigned char c) { return c == ' ' ? '-' : std::tolower(c); });
      anchors.insert(std::regex_replace(heading, std::regex("[^a-z0-9_-]"), ""));
    }
    return anchors;
  };
  for (const std::string& page : manual_pages()) {
    for (const std::string& link : matches_in(read_text(checkout / page), R"(\]\(([^):]*)\))")) {
      const Words parts = split(link, '#');
      const std::filesystem::path target =
          parts[0].empty() ? checkout / page : (checkout / page).parent_path() / parts[0];
      EXPECT_TRUE(exists(target) && (parts.size() == 1 || anchors_of(target).contains(parts[1])))
          << page << ": " << link;
    }
  }
}

}  // namespace
}  // namespace hashgrove::testing
