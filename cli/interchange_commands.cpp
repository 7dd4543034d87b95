// inspect, export and import.
#include "cli/commands.hpp"

namespace hashgrove::cli {
namespace {

struct InspectArguments : KeyArguments {
  api::RawKey raw;
};

void add_status(const std::optional<api::KeyStatus>& status, JsonFields& fields, Console& console) {
  fields.emplace_back("state", status ? api::name_of(status->state) : "unknown");
  if (status && !status->explanation.empty())
    console.say(Note{"The key cannot sign here: " + status->explanation + ".", status->code});
  if (!status || (!status->next_index && !status->is_counted)) return;
  if (status->next_index) fields.emplace_back("next_index", std::to_string(*status->next_index));
  fields.insert(fields.end(), {{"signatures_left", std::to_string(status->signatures_left)},
                               {"ledger", status->ledger.native()}});
}

Rows rows_of(const JsonFields& fields) {
  Rows rows;
  for (const auto& [name, value] : fields) rows.push_back({name, printable(std::get<std::string>(value))});
  return rows;
}

void show_record(const KeyInfo& key, const api::RecordDetails& record, Console& console) {
  JsonFields fields = key_fields(key);
  fields.emplace_back("signatures", record.signatures);
  if (record.is_stateful) {
    fields.insert(fields.end(), {{"first_index", std::to_string(record.range.first_index)},
                                 {"end_index", std::to_string(record.range.end_index)}});
  }
  if (record.spent_below > 0) fields.emplace_back("spent_below", std::to_string(record.spent_below));
  if (record.status || (record.is_stateful && record.shares.empty()))
    add_status(record.status, fields, console);
  fields.insert(fields.end(), {{"check", record.check}, {"backend", record.backend}});
  if (!record.check_backend.empty()) fields.emplace_back("check_backend", record.check_backend);
  fields.insert(fields.end(), {{"generator", record.generator}, {"create_time", record.create_time}});
  if (!record.passphrase_costs.empty()) fields.emplace_back("passphrase", record.passphrase_costs);

  Rows rows = rows_of(fields);
  if (record.quorum > 0) {
    rows.push_back({"quorum", std::to_string(record.quorum)});
    fields.emplace_back("quorum", record.quorum);
  }
  for (const std::string& fingerprint : record.range.recipients)
    rows.push_back(
        {"recipient",
         printable(fingerprint) + (fingerprint == record.passphrase_fingerprint ? " (the passphrase)" : "")});
  fields.emplace_back("recipients", record.range.recipients);
  std::vector<std::string> share_ends;
  for (const api::KeyRange& share : record.shares) {
    share_ends.push_back(std::to_string(share.end_index));
    rows.push_back({"share-" + std::to_string(share_ends.size()),
                    std::format("indices {} to {}, for {}", share.first_index, share.end_index - 1,
                                printable(joined(share.recipients, " and ")))});
  }
  if (!share_ends.empty()) fields.emplace_back("share_end_indices", share_ends);
  rows.push_back({"format", std::to_string(record.format)});
  fields.emplace_back("format", record.format);
  console.result(fields, table(rows));
}

Exit run_inspect(const InspectArguments& arguments, Console& console) {
  const api::KeyDetails details = api::inspect(arguments.access, arguments.raw, console.events());
  JsonFields fields = {{"params", details.key.params}, {"public_key", to_hex(details.key.public_key)}};
  if (!details.fingerprint.empty()) fields = {{"fingerprint", details.fingerprint}};
  details.record ? show_record(details.key, *details.record, console)
                 : console.result(fields, table(rows_of(fields)));
  return Exit::done;
}

void add_inspect(Parser& parser) {
  const auto [command, arguments] = parser.add_command<InspectArguments>(
      "inspect", "Print one key's record and its signatures left, without secrets",
      {"inspect keys/key-000001.key", "inspect lot --id SN-0042"}, run_inspect);
  add_key(command, arguments->access.key, arguments->access.id, "KEY",
          "A .key file, a public key, a certificate, or with --id a batch folder");
  add_raw_key(command, arguments->raw);
  add_ledger(command, arguments->access.ledger);
}

struct ExportArguments : KeyArguments {
  api::ExportOptions options;
};

void show_private_export(const api::ExportResult& result, const api::ExportOptions& options,
                         Console& console) {
  JsonFields fields = {{"format", options.format}, {"file", options.out.native()}, {"private", true}};
  std::string text = "Wrote the private key to " + shown(options.out);
  if (!result.cache_file.empty()) {
    fields.emplace_back("cache_file", result.cache_file.native());
    text += (options.format == "pyhsslms" ? ", and its public key to " : ", and its tree cache to ") +
            shown(result.cache_file);
  }
  if (result.next_index) fields.emplace_back("next_index", std::to_string(*result.next_index));
  console.result(fields, text + ".");
  console.say("The file is UNENCRYPTED: whoever reads it can sign.");
  if (result.next_index) {
    console.say(
        "The key signs here no more, and goes on from index " + std::to_string(*result.next_index) +
        " in the other signer. Move the file there, and keep no copy: two copies that sign allow forgery.");
  }
}

Exit run_export(ExportArguments& arguments, Console& console) {
  api::ExportOptions& options = arguments.options;
  const std::vector<api::ExportFormat> formats = api::export_formats();
  const auto format = std::ranges::find(formats, options.format, &api::ExportFormat::name);
  if (format != formats.end() && format->is_private) arguments.for_opening(console);
  arguments.access.key = input_path(arguments.access.key);
  if (is_standard_output(options.out)) options.out.clear();
  const api::ExportResult result = api::export_key(arguments.access, options, copying_events(console));
  if (result.batch) {
    const std::uint64_t left = result.batch->keys - result.batch->listed;
    console.summary("Wrote " + counted(result.batch->listed, "public key") + " to " + shown(options.out) +
                    (left > 0 ? ". NOT written: " + counted(left, "key") + "." : "."));
    return answer(result.batch->problems == 0);
  }
  if (result.is_private) {
    show_private_export(result, options, console);
  } else if (options.out.empty()) {
    require_standard_output(console, format->is_binary);
    write_standard_output(result.public_key, console);
  } else {
    console.result({{"format", options.format}, {"file", options.out.native()}, {"private", false}},
                   "Wrote the public key to " + shown(options.out) + ".");
  }
  return Exit::done;
}

void add_export(Parser& parser) {
  const auto [command, arguments] = parser.add_command<ExportArguments>(
      "export", "Write public keys in another form, or hand a private key over to another signer",
      {"export keys/key-000001.key --format raw --bare --out vendor.pub",
       "export lot --format pem --out public-keys",
       "export firmware.key --format hash-sigs --out firmware.prv"},
      run_export);
  api::ExportOptions* options = &arguments->options;
  add_key(command, arguments->access.key, arguments->access.id, "KEY|DIR",
          "A .key file, a public key, or a batch folder");
  add_opening(command, *arguments);
  add_ledger(command, arguments->access.ledger);
  std::array<std::vector<std::string>, 2> names;
  for (const api::ExportFormat& format : api::export_formats())
    names.at(format.is_private ? 1 : 0).push_back(format.name);
  add_text(command, "--format", "NAME", options->format,
           "Public: " + joined(names[0], ", ") +
               ". Private, unencrypted, and the end of signing here: " + joined(names[1], ", "))
      ->required();
  add_text(command, "--out", "PATH", options->out,
           "A new file, or a folder for the public keys of a batch; for one public key, - is standard output")
      ->required();
  command->add_flag("--bare", options->bare,
                    "For raw and c, or a raw key that is given: LMS without HSS's level count");
  add_raw_key(command, options->raw);
  command->add_flag("--unused", options->unused,
                    "No copy of this key has ever signed; a stateful key that the ledger lacks needs this");
  add_text(command, "--symbol", "NAME", options->symbol,
           "For c and opentitan-c: the name that it defines (default: public_key)");
  add_text(command, "--prehash", "HASH", options->prehash,
           "For pem and der: identify an SLH-DSA key as one for this pre-hash alone");
  command->add_flag("--der", options->der, "For botan and pkcs8: DER in place of PEM");
  command->add_flag("--again", options->again,
                    "It was exported before, and that copy has never signed and never will");
  add_backend(command, options->hardware);
}

struct ImportArguments {
  Path file;
  Path out;
  api::ImportOptions options;
  SealingArguments passphrase;
};

Exit run_import(ImportArguments& arguments, Console& console) {
  api::ImportOptions& options = arguments.options;
  console.context["sealing"] = "--passphrase";
  require_one_reader_of_standard_input({arguments.file, arguments.passphrase.file.value_or("")});
  arguments.passphrase.fill_in_for(options);
  options.use_default_identity = true;
  const api::ImportResult result =
      api::import_key(input_path(arguments.file), arguments.out, options, console.events());
  JsonFields fields = key_fields(result.key);
  fields.insert(fields.end(), {{"file", result.file.native()}, {"compared", result.was_compared}});
  const std::string index = std::to_string(result.next_index.value_or(0));
  if (result.next_index) fields.emplace_back("next_index", index);
  console.result(fields, "Imported a key of " + result.key.params + " into " + shown(result.file) +
                             (result.next_index ? ", with the next index " + index + "." : "."));
  console.say("See that it opens, and then destroy the unencrypted file:\n  " +
              command_text({"check", result.file}));
  if (!result.next_index || result.is_outdated) return Exit::done;
  console.say(
      "Stop the other signer for good: two copies that sign allow forgery. If it has not signed since it "
      "saved that file:\n  " +
      command_text({"activate", result.file, "--from", index}));
  return Exit::done;
}

void add_import(Parser& parser) {
  const auto [command, arguments] = parser.add_command<ImportArguments>(
      "import", "Take a private key over from another signer, with its next index",
      {"import firmware.prv --format hash-sigs --id firmware --to alice.pem.pub --out keys"}, run_import);
  api::ImportOptions& options = arguments->options;
  add_text(command, "FILE", "", arguments->file, "The unencrypted private key; - is standard input")
      ->required();
  add_text(command, "--format", "NAME", options.format, "Any private format of 'hashgrove export'")
      ->required();
  add_text(command, "--id", "ID", options.id, "The key's name")->required();
  add_text(command, "--out", "DIR", arguments->out, "Where ID.key and ID.pub go")->required();
  add_text(command, "--params", "SET", options.params, "The key's set, which wolfssl and fips-205 need");
  add_text(command, "--public-key", "PUB", options.public_key,
           "Its public key or certificate, to compare with (default: NAME.pub beside NAME.prv)");
  add_repeated(command, "--to", "RECIPIENT", options.recipients,
               "A public key or certificate that can open the key; repeat for more (default: your identity)");
  add_quorum(command, options.quorum);
  add_ledger(command, options.ledger);
  add_sealing(command, "--passphrase", arguments->passphrase, options.costs);
  add_backend(command, options.hardware);
}

}  // namespace

void add_interchange_commands(Parser& parser) {
  add_inspect(parser);
  add_export(parser);
  add_import(parser);
}

}  // namespace hashgrove::cli
