#include <algorithm>
#include <format>

#include "api/guard.hpp"
#include "hashgrove/audit.hpp"
#include "hashgrove/limits.hpp"
#include "host/base/files.hpp"
#include "host/base/openssl.hpp"
#include "host/base/text.hpp"
#include "host/engine/backends.hpp"
#include "host/engine/crosscheck.hpp"

namespace hashgrove::api {
namespace {

constexpr std::size_t test_seed_bytes = 8;

std::vector<ParameterSet> chosen_sets(const std::vector<std::string>& names) {
  if (names.empty()) {
    // The smallest set of each kind of tree, and one whose leaves take several blocks of a GPU.
    std::vector<ParameterSet> sets = {find_parameter_set("XMSS-SHA2_10_256")};
    for (const TreeKind kind : tree_kinds()) {
      const ParameterSet& set = smallest_set(kind);
      // The reference would take many minutes over each of these.
      sets.push_back(set.listed_in.draft_sp_800_230 ? cut_down(set, 4, 7) : set);
    }
    return sets;
  }
  std::vector<ParameterSet> sets;
  sets.reserve(names.size());
  for (const std::string& name : names) sets.push_back(find_parameter_set(name));
  return sets;
}

/// The slowest first: that is the reference, which the others are compared with.
std::vector<std::unique_ptr<Backend>> chosen_backends(const CrosscheckOptions& options,
                                                      const Events& events) {
  std::vector<std::string> names = backend_names();
  for (const std::string& name : options.skipped) {
    if (std::ranges::count(backend_names(), name) == 0) {
      throw InputError("cannot skip the unknown back end " + in_quotes(name) + "; choose from " +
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
      events.note("Not compared: " + name + ", because " + offer.reason);
    }
  }
  if (backends.size() < 2) throw InputError("fewer than two back ends are left to compare; skip fewer");
  return backends;
}

Comparison report_row(const ParameterSet& set, const CrosscheckRow& row, const CrosscheckRow& baseline,
                      ByteView seed, const Events& events) {
  Comparison comparison{
      set.name,          row.variant == "default" ? row.backend : row.backend + " " + row.variant,
      &row == &baseline, row.nodes,
      row.seconds,       ""};
  comparison.compared_with = baseline.backend;
  JsonFields fields = {{"params", set.name},        {"backend", row.backend},
                       {"variant", row.variant},    {"compared_with", baseline.backend},
                       {"agrees", !row.difference}, {"nodes", std::to_string(row.nodes)},
                       {"seconds", row.seconds},    {"test_seed", to_hex(seed)}};
  if (row.difference) {
    const auto& [key, node, in_fors] = *row.difference;
    fields.insert(fields.end(), {{"key", std::to_string(key)},
                                 {"tree", std::string(in_fors ? "fors" : "top")},
                                 {"level", node.level},
                                 {"index", node.index},
                                 {"expected", to_hex(node.expected)},
                                 {"actual", to_hex(node.actual)}});
    comparison.place = {key, in_fors ? "fors" : "top", node.level, node.index, node.expected, node.actual};
    comparison.difference =
        std::format("{} differs from {} first at {} of {} key {}:\n  expected {}\n  actual   {}",
                    comparison.backend, baseline.backend, node.place() + (in_fors ? " of FORS" : ""),
                    set.name, key, to_hex(node.expected), to_hex(node.actual));
  }
  if (events.on_comparison) events.on_comparison(fields);
  return comparison;
}

CrosscheckResult compare_backends(const CrosscheckOptions& options, const Events& events) {
  if (options.count == 0 || options.count > limits::keys_in_crosscheck)
    throw InputError("a cross-check takes from 1 to " + counted(limits::keys_in_crosscheck, "key") +
                     " of each set");
  const std::vector<ParameterSet> sets = chosen_sets(options.sets);
  CrosscheckResult result{options.seed.value_or(public_random(test_seed_bytes))};
  result.keys_of_each_set = options.count;
  const std::vector<std::unique_ptr<Backend>> owned = chosen_backends(options, events);
  std::vector<Backend*> backends;
  std::ranges::transform(owned, std::back_inserter(backends),
                         [](const auto& backend) { return backend.get(); });

  const Path emit = options.emit.value_or("");
  const auto refuse_emit = [&] { throw InputError(shown(emit) + " already exists", Code::file_exists); };
  std::optional<Folder> emit_folder;
  if (options.emit) emit_folder.emplace(Folder::create_for(emit)).require_writable();
  if (emit_folder && emit_folder->has(emit.filename())) refuse_emit();

  std::string answers;
  for (const ParameterSet& set : sets) {
    const auto progress = [&](double keys) { events.progress(set.name, keys, options.count); };
    if (!options.sets.empty()) note_if_draft(set, events);
    progress(0);
    const auto [rows, public_keys] =
        hashgrove::crosscheck(set, options.count, result.seed, backends, progress);
    for (const CrosscheckRow& row : rows) {
      result.rows.push_back(report_row(set, row, rows.front(), result.seed, events));
      result.all_agree = result.all_agree && !row.difference;
    }
    const bool is_cut_down = options.sets.empty() && set.listed_in.draft_sp_800_230;
    for (std::uint64_t key = 0; options.emit && !is_cut_down && key < options.count; ++key) {
      answers += json_line({{"params", set.name},
                            {"seed", to_hex(test_key_seed(result.seed, set, key))},
                            {"public_key", to_hex(public_keys[key])},
                            {"source", "hashgrove " + rows.front().backend}}) +
                 "\n";
    }
  }
  if (emit_folder && !emit_folder->publish(emit.filename(), as_bytes(answers), public_file_mode))
    refuse_emit();
  return result;
}

}  // namespace

CrosscheckResult crosscheck(const CrosscheckOptions& options, const Events& events) {
  return guarded([&] { return compare_backends(options, stoppable(shielded(events))); });
}

}  // namespace hashgrove::api
