#include "host/checking/crosscheck.hpp"

#include <algorithm>
#include <format>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "host/backends.hpp"
#include "host/storage/files.hpp"
#include "host/util/openssl.hpp"
#include "host/util/text.hpp"
#include "kernels/errors.hpp"

namespace hashgrove::cli {
namespace {

constexpr std::size_t test_seed_bytes = 8;

std::vector<ParameterSet> chosen_sets(const std::vector<std::string>& names) {
  if (names.empty()) {
    // The smallest set of each kind of tree, and one whose leaves take several blocks of a GPU.
    std::vector<ParameterSet> sets = {find_parameter_set("XMSS-SHA2_10_256")};
    for (const TreeKind kind : tree_kinds()) sets.push_back(smallest_set(kind));
    return sets;
  }
  std::vector<ParameterSet> sets;
  sets.reserve(names.size());
  for (const std::string& name : names) sets.push_back(find_parameter_set(name));
  return sets;
}

Bytes chosen_seed(const std::optional<std::string>& hex) {
  if (!hex) return public_random(test_seed_bytes);
  std::optional<Bytes> seed = from_hex(*hex);
  if (!seed) throw InputError("--seed: " + in_quotes(*hex) + " is not an even number of hex digits");
  return *seed;
}

/// The slowest first: that is the reference, which the others are compared with.
std::vector<std::unique_ptr<Backend>> chosen_backends(const CrosscheckOptions& options, Console& console) {
  std::vector<std::string> names = backend_names();
  for (const std::string& name : options.skipped) {
    if (std::ranges::count(backend_names(), name) == 0) {
      throw InputError("--skip: unknown back end " + in_quotes(name) + "; choose from " +
                       joined(backend_names(), ", "));
    }
    std::erase(names, name);
  }
  for (const std::string& name : options.required) {
    if (std::ranges::count(names, open_backend(name)->name()) == 0)
      throw InputError(in_quotes(name) + " is both required and skipped");
  }
  std::ranges::reverse(names);

  std::vector<std::unique_ptr<Backend>> backends;
  for (const std::string& name : names) {
    BackendOffer offer = try_backend(name, {.threads = options.threads});
    if (offer.backend) {
      backends.push_back(std::move(offer.backend));
    } else if (std::ranges::count(options.required, name) > 0) {
      throw MachineError("back end " + name + " has become unavailable: " + offer.reason);
    } else {
      console.say("Not compared: " + name + ", because " + offer.reason);
    }
  }
  if (backends.size() < 2) throw InputError("fewer than two back ends are left to compare; skip fewer");
  return backends;
}

class Report {
 public:
  Report(const CrosscheckOptions& options, ByteView seed, Console& console)
      : options_(options), seed_(to_hex(seed)), console_(console) {}

  void add(const ParameterSet& set, const CrosscheckResult& result) {
    const CrosscheckRow& baseline = result.rows.front();
    for (const CrosscheckRow& row : result.rows) {
      const std::string label = row.variant == "default" ? row.backend : row.backend + " " + row.variant;
      JsonFields fields = {{"params", set.name},        {"backend", row.backend},
                           {"variant", row.variant},    {"compared_with", baseline.backend},
                           {"agrees", !row.difference}, {"nodes", std::to_string(row.nodes)},
                           {"seconds", row.seconds},    {"test_seed", seed_}};
      if (row.difference) {
        const auto& [key, node] = *row.difference;
        fields.insert(fields.end(), {{"key", std::to_string(key)},
                                     {"level", node.level},
                                     {"index", node.index},
                                     {"expected", to_hex(node.expected)},
                                     {"actual", to_hex(node.actual)}});
        differences_.push_back(
            std::format("{} differs from {} first at {} of {} key {}:\n  expected {}\n  actual   {}\nTo "
                        "reproduce it:\n  {}",
                        label, baseline.backend, node.place(), set.name, key, to_hex(node.expected),
                        to_hex(node.actual), reproducing_command(set)));
      }
      console_.result(fields);
      const char* verdict = row.difference ? "DIFFERS" : "agrees";
      rows_.push_back({set.name, label, std::to_string(row.nodes), duration_text(row.seconds),
                       &row == &baseline ? "baseline" : verdict});
    }
  }

  /// Whether all agreed.
  bool print() {
    console_.text_result(table(rows_));
    for (const std::string& difference : differences_) console_.say(difference);
    if (differences_.empty()) console_.say("All back ends agree on every node (test seed " + seed_ + ").");
    return differences_.empty();
  }

 private:
  /// The same back ends and threads cut the work into the same launches, on which a fault may depend.
  [[nodiscard]] std::string reproducing_command(const ParameterSet& set) const {
    std::vector<std::string> words = {"crosscheck", set.name, "--count", std::to_string(options_.count),
                                      "--seed",     seed_};
    for (const std::string& name : options_.skipped) words.insert(words.end(), {"--skip", name});
    if (options_.threads > 0) words.insert(words.end(), {"--threads", std::to_string(options_.threads)});
    return command_text(words);
  }

  const CrosscheckOptions& options_;
  std::string seed_;
  Console& console_;
  std::vector<std::vector<std::string>> rows_ = {{"SET", "BACK END", "NODES", "TIME", "RESULT"}};
  std::vector<std::string> differences_;
};

}  // namespace

Exit run(const CrosscheckOptions& options, Console& console) {
  const std::vector<ParameterSet> sets = chosen_sets(options.sets);
  const Bytes seed = chosen_seed(options.seed);
  const std::vector<std::unique_ptr<Backend>> owned = chosen_backends(options, console);
  std::vector<Backend*> backends;
  backends.reserve(owned.size());
  for (const auto& backend : owned) backends.push_back(backend.get());

  const Path emit = options.emit.value_or("");
  const auto refuse_emit = [&] { throw InputError(shown(emit) + " already exists; choose another --emit"); };
  std::optional<Folder> emit_folder;
  if (options.emit) emit_folder.emplace(Folder::create_for(emit)).require_writable();
  if (emit_folder && emit_folder->has(emit.filename())) refuse_emit();

  Report report(options, seed, console);
  std::string answers;
  for (const ParameterSet& set : sets) {
    ProgressBar bar(console, options.count, set.tree_height());
    const CrosscheckResult result =
        crosscheck(set, options.count, seed, backends, [&](std::uint64_t leaves) { bar.update(leaves); });
    report.add(set, result);
    for (std::uint64_t key = 0; options.emit && key < options.count; ++key) {
      answers += json_line({{"params", set.name},
                            {"seed", to_hex(test_key_seed(seed, set, key))},
                            {"public_key", to_hex(result.public_keys[key])},
                            {"source", "hashgrove " + result.rows.front().backend}}) +
                 "\n";
    }
  }

  const bool agreed = report.print();
  if (emit_folder && !emit_folder->publish(emit.filename(), as_bytes(answers), public_file_mode))
    refuse_emit();
  return agreed ? Exit::done : Exit::answer_is_no;
}

}  // namespace hashgrove::cli
