#include <format>

#include "cli/batch_making.hpp"
#include "cli/process.hpp"

namespace hashgrove::cli {

const api::BatchOptions& BatchArguments::settle(Console& console) {
  console.context["sealing"] = "--passphrase";
  std::optional<Path>& manifest = options.manifest.file;
  require_one_reader_of_standard_input(
      {manifest.value_or(""), passphrase.file.value_or(""), maker.passphrase_file.value_or("")});
  if (manifest) manifest = input_path(*manifest);
  if (!options.count && options.ids.empty() && !manifest) options.count = 1;
  options.use_default_identity = true;
  passphrase.fill_in_for(options);
  options.maker = maker.settle(console, "--maker");
  return options;
}

Events stoppable_events(Console& console) {
  exit_on_stop_signals();
  ignore_broken_pipes();
  const auto listen = [] {
    static std::once_flag once;
    std::call_once(once, catch_stop_signals, true);
  };
  Events events = console.events();
  events.on_progress = [listen, show = events.on_progress](const Progress& progress) {
    listen();
    show(progress);
  };
  events.should_stop = [listen] {
    listen();
    return stop_requested();
  };
  return events;
}

Exit show_plan(const api::BatchPlan& plan, unsigned workers, Console& console) {
  if (plan.batch.keys == 0) return Exit::done;
  Rows rows = {{"keys in the batch", std::to_string(plan.batch.keys)},
               {"keys to make", std::to_string(plan.keys_to_make)}};
  for (const auto& [set, keys] : plan.keys_of_sets) rows.push_back({"  " + set, std::to_string(keys)});
  JsonFields fields = {{"keys", static_cast<std::uint32_t>(plan.batch.keys)},
                       {"keys_to_make", static_cast<std::uint32_t>(plan.keys_to_make)},
                       {"parts_to_make", plan.parts_to_make},
                       {"work", std::format("{:.0f}", plan.work)},
                       {"files", std::to_string(plan.files)},
                       {"disk_bytes", std::to_string(plan.disk_bytes)}};
  if (plan.batch.is_packed) rows.push_back({"parts to make", std::to_string(plan.parts_to_make)});
  rows.push_back({"work", std::format("{:.3g} compressions", plan.work)});
  if (workers > 0) {
    fields.emplace(fields.begin() + 4, "estimated_seconds", plan.seconds);
    rows.push_back({"time", "about " + duration_text(plan.seconds) +
                                (workers > 1 ? " on " + counted(workers, "such rank") : "") +
                                ", if the disk keeps up"});
  }
  rows.push_back(
      {"disk space", "about " + size_text(plan.disk_bytes) + " in " + counted(plan.files, "file")});
  if (plan.free_bytes) {
    fields.emplace_back("free_bytes", std::to_string(*plan.free_bytes));
    rows.push_back({"free", size_text(*plan.free_bytes)});
  }
  fields.emplace_back("fits", plan.fits);
  console.result(fields, table(rows));
  console.say(plan.fits ? "Nothing was written."
                        : "Nothing was written. The keys would not fit on that disk.");
  return answer(plan.fits);
}

bool show_summary(const api::BatchResult& result, const BatchArguments& arguments, Console& console) {
  const api::BatchOutline& batch = result.batch;
  const Shard shard = arguments.options.shard.value_or(Shard{});
  std::string text = "Made no keys";
  if (result.made > 0) {
    text = "Made " + counted(result.made, batch.params.size() == 1 ? batch.params[0] + " key" : "key") +
           " in " + duration_text(result.seconds) + " (" +
           rate_text(static_cast<double>(result.made), result.seconds) + ")";
  }
  if (result.earlier > 0) text += "; " + std::to_string(result.earlier) + " had been made already";
  text += ".";
  if (result.complete() && shard.count == 1)
    text += " The batch in " + shown(arguments.out) + " is complete.";
  if (result.complete() && shard.count > 1) {
    text += std::format(" Shard {}/{} is done, and the batch in {} has {} of its {}.", shard.index,
                        shard.count, shown(arguments.out), result.made_in_all, counted(batch.keys, "key"));
  }
  console.summary(text);
  if (shard.index >= batch.parts)
    console.say("The batch has only " + counted(batch.parts, "part") + ", so this shard has none.");
  return result.complete();
}

void show_next_commands(const api::BatchResult& result, const BatchArguments& arguments, Console& console) {
  using Words = std::vector<std::string>;
  const api::BatchOutline& batch = result.batch;
  const Path out = arguments.out.native().starts_with('-') ? "." / arguments.out : arguments.out;
  const std::string& id = batch.first_id;
  const bool names_identity =
      !batch.has_passphrase &&
      (batch.has_shares || !arguments.options.recipients.empty() || batch.first_has_own_recipient);
  std::string text = "Next:";
  const auto add = [&](const std::string& command, Words words, const Words& more, bool opens_keys) {
    words.insert(words.begin(), command);
    words.insert(words.end(), more.begin(), more.end());
    for (unsigned given = 0; opens_keys && names_identity && given < std::max(batch.quorum, 1U); ++given)
      words.insert(words.end(), {"--identity", "IDENTITY"});
    text += "\n  " + command_text(words);
  };
  const Words in_batch = id.starts_with('-') ? Words{out, "--id=" + id} : Words{out, "--id", id};
  // A share signs only from a file of its own.
  const Path shares = (batch.is_packed ? "unpacked" : out) / "share-1";
  Words key = batch.is_packed ? in_batch : Words{out / (id + ".key")};
  if (batch.has_shares) key = {shares / (id + ".key")};
  add("list", {out}, {}, false);
  if (batch.is_packed && batch.has_shares) add("unpack", {out, "--out", "unpacked", "--", id}, {}, false);
  add("inspect", key, {}, false);
  Words makers;
  for (const std::string& fingerprint : result.makers) makers.insert(makers.end(), {"--maker", fingerprint});
  add("check", {out}, makers, true);
  // A key from an earlier run may have signed since.
  if (batch.first_is_stateful && result.earlier == 0) add("activate", key, {"--unused"}, true);
  add("sign", key, {"FILE"}, true);
  add("verify", batch.is_packed ? in_batch : Words{out / (id + ".pub")}, {"FILE", "FILE.sig"}, false);
  console.say(text);
}

Exit conclude(const api::BatchResult& result, const BatchArguments& arguments, Console& console) {
  const bool is_whole = arguments.options.shard.value_or(Shard{}).count == 1;
  const bool complete = result.batch.keys > 0 && show_summary(result, arguments, console);
  if (result.missing > 0) {
    console.say("Interrupted, with " + counted(result.missing, "key") +
                " still to make. Run the same command again to finish the " +
                (is_whole ? "batch." : "shard."));
  }
  if (complete && is_whole) show_next_commands(result, arguments, console);
  return answer(result.complete());
}

}  // namespace hashgrove::cli
