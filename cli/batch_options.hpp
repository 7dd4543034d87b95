// The options of keygen, submit and hashgrove-mpi.
#pragma once

#include "cli/batch_making.hpp"
#include "cli/options.hpp"

namespace hashgrove::cli {

inline void add_batch(CLI::App* command, BatchArguments* arguments) {
  api::BatchOptions* options = &arguments->options;
  add_text(command, "SET", "", options->params,
           "A parameter set, unless the manifest names each key's; 'hashgrove params' lists them");
  add_text(command, "--out", "DIR", arguments->out, "The batch folder")->required();
  CLI::Option* count =
      command->add_option("--count", options->count, "How many keys, named key-000001 and on (default: 1)")
          ->type_name("N")
          ->transform(decimal(1, limits::keys_in_batch));
  CLI::Option* id =
      add_repeated(command, "--id", "ID", options->ids, "Make a key of this name; repeat for more")
          ->excludes(count);
  CLI::Option* manifest = add_text(command, "--manifest", "FILE", options->manifest.file,
                                   "A list of ids, or CSV or JSON Lines with id and, if wanted, set and "
                                   "recipient; - is standard input")
                              ->excludes(count)
                              ->excludes(id);
  add_text(command, "--id-column", "NAME", options->manifest.id_column,
           "The manifest's column of ids, or without a header its number (default: id)")
      ->needs(manifest);
  add_repeated(command, "--ignore-column", "NAME", options->manifest.ignored_columns,
               "A column that is not for sets or recipients, despite its name; repeat for more")
      ->needs(manifest);
  add_text(command, "--encoding", "NAME", options->manifest.encoding,
           "The manifest's, if it is not UTF-8 or UTF-16, such as windows-1252")
      ->needs(manifest);
  add_repeated(command, "--exclude", "DIR", options->excluded,
               "Leave out the ids of this earlier batch; repeat for more");
  add_repeated(
      command, "--to", "RECIPIENT", options->recipients,
      "A public key or certificate that can open the keys; repeat for more (default: your identity)");
  command
      ->add_option(
          "--check", options->check,
          "twice builds every tree again on other lanes; cross does so on another back end; sample "
          "recomputes only a few leaves (default: twice; without a server, cross where that costs little)")
      ->type_name("LEVEL")
      ->check(CLI::IsMember({"sample", "twice", "cross"}).description(""));
  add_repeated(
      command, "--share-to", "RECIPIENT", options->share_recipients,
      "Seal a share of the indices to it; give this once for each share. --to then opens every share");
  command
      ->add_option("--cache", options->cache_nodes,
                   "Tree nodes to keep with each key, for quicker signing: a power of two, or none (default: "
                   "about the square root of the leaves)")
      ->type_name("NODES")
      ->transform(decimal(0, limits::cache_bytes))
      ->transform([](const std::string& text) { return text == "none" ? "0" : text; });
  command->add_flag("--pack", options->pack, "Write many keys to a file; other commands take one with --id");
  command
      ->add_option("--part-size", options->part_size, "Pack at most this many keys to a file (default: 4096)")
      ->type_name("N")
      ->transform(decimal(1, limits::records_in_part));
  command->add_flag("--dry-run", arguments->dry_run, "Print what the keys would take, and write nothing");
}

inline Shard parse_shard(const std::string& text) {
  const std::size_t slash = std::min(text.find('/'), text.size());
  std::string index = text.substr(0, slash);
  std::string count = text.substr(std::min(slash + 1, text.size()));
  if (!decimal(1, limits::shards)(count).empty() || !decimal(0, std::stoul(count) - 1)(index).empty()) {
    throw CLI::ValidationError("--shard", in_quotes(text) +
                                              " is not I/N, with I from 0 to N - 1 and N from 1 to " +
                                              std::to_string(limits::shards));
  }
  return {static_cast<std::uint32_t>(std::stoul(index)), static_cast<std::uint32_t>(std::stoul(count))};
}

inline void add_keygen_options(CLI::App* command, BatchArguments* arguments) {
  api::BatchOptions* options = &arguments->options;
  add_batch(command, arguments);
  add_sealing(command, "--passphrase", arguments->passphrase, options->costs);
  command
      ->add_option_function<std::string>(
          "--shard", [shard = &options->shard](const std::string& text) { *shard = parse_shard(text); },
          "Make only this share of the batch, as task I of a job array of N; I counts from 0")
      ->type_name("I/N");
  add_quorum(command, options->quorum);
  add_maker(command, "--maker", arguments->maker, "Sign a statement for the batch");
  add_backend(command, options->hardware);
}

}  // namespace hashgrove::cli
