// The only file that includes CLI11, which is slow to compile.
#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>
#include <memory>

#include "cli/console.hpp"
#include "cli/service_commands.hpp"
#include "host/backends.hpp"
#include "host/limits.hpp"
#include "host/util/text.hpp"
#include "host/version.hpp"
#include "kernels/errors.hpp"

namespace hashgrove::cli {
namespace {

/// CLI11 alone would read 010 as eight.
CLI::Validator decimal(std::uint64_t least, std::uint64_t most) {
  const auto check = [=](std::string& text) -> std::string {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size() || value < least || value > most) {
      return in_quotes(text) + " is not a whole number from " + std::to_string(least) + " to " +
             std::to_string(most);
    }
    text = std::to_string(value);
    return "";
  };
  return {check, ""};
}

/// CLI11 would take "[a,b]" for a list of two values, so a closing bracket is hidden behind a character that
/// no argument can hold, and user_text() takes that off again. CLI11 wants the arguments last first.
std::vector<std::string> shielded_arguments(int argc, const char* const* argv) {
  std::vector<std::string> arguments;
  for (int i = argc - 1; i > 0; --i) {
    if (arguments.emplace_back(argv[i]).ends_with(']')) arguments.back().push_back('\0');
  }
  return arguments;
}

/// Refuses an empty value, so that an unset shell variable does not pass for a choice.
CLI::Validator user_text() {
  const auto check = [](std::string& text) {
    std::erase(text, '\0');
    return std::string(text.empty() ? "the value is empty" : "");
  };
  return {check, ""};
}

class Parser {
 public:
  explicit Parser(Console& console) : console_(console) {
    app_.set_version_flag("--version", program_version());
    app_.require_subcommand(0, 1);
    app_.add_flag("--json", console_.json, "Print results as JSON Lines");
    app_.get_formatter()->enable_footer_formatting(false);
    app_.footer(
        "Exit status: 0 done, 1 the answer is no (a mismatch, an incomplete batch), 2 bad usage or input,\n"
        "3 the machine failed. 'hashgrove COMMAND --help' gives a command's options and examples.");
    add_identity();
    add_keygen();
    add_readers();
    add_check();
    add_crosscheck();
    add_kat();
    add_listings();
    add_server_commands();
    add_client_commands();
  }

  Exit parse_and_run(int argc, const char* const* argv) {
    try {
      app_.parse(shielded_arguments(argc, argv));
    } catch (const CLI::Success& help_or_version) {
      app_.exit(help_or_version);
      return Exit::done;
    } catch (const CLI::ParseError& error) {
      const std::string command =
          app_.get_subcommands().empty() ? "" : app_.get_subcommands()[0]->get_name() + " ";
      std::string cause = printable(error.what());
      if (const std::string own_name = app_.get_name() + ": "; cause.starts_with(own_name))
        cause.erase(0, own_name.size());
      throw InputError(cause + "; see 'hashgrove " + command + "--help'");
    }
    if (chosen_) return chosen_();
    console_.say(app_.help());
    return Exit::bad_input;
  }

 private:
  /// The options live as long as the parser.
  template <class Options>
  std::pair<CLI::App*, Options*> add_command(const std::string& name, const std::string& summary,
                                             const std::vector<std::string>& examples) {
    const auto options = std::make_shared<Options>();
    CLI::App* command = app_.add_subcommand(name, summary);
    command->add_flag("--json", console_.json, "Print results as JSON Lines");
    command->footer("Examples:\n  hashgrove " + joined(examples, "\n  hashgrove "));
    command->callback([this, options] { chosen_ = [this, options] { return run(*options, console_); }; });
    return {command, options.get()};
  }

  template <class Text>
  static CLI::Option* add_text(CLI::App* command, const std::string& name, const std::string& type,
                               Text& value, const std::string& help) {
    return command->add_option(name, value, help)->type_name(type)->transform(user_text());
  }

  /// Each use takes one value, so that it cannot swallow a positional argument.
  static CLI::Option* add_repeated(CLI::App* command, const std::string& name, const std::string& type,
                                   std::vector<std::string>& values, const std::string& help) {
    return add_text(command, name, type, values, help)->allow_extra_args(false);
  }

  static void add_threads(CLI::App* command, unsigned& threads) {
    command->add_option("--threads", threads, "CPU threads (default: OMP_NUM_THREADS, or every CPU allowed)")
        ->type_name("N")
        ->transform(decimal(1, limits::threads));
  }

  static void add_backend(CLI::App* command, BackendChoice& choice) {
    add_text(command, "--backend", "NAME", choice.name,
             "auto (default), cpu, " + joined(backend_names(), ", "));
    add_threads(command, choice.threads);
  }

  static void add_batch(CLI::App* command, BatchOptions* options) {
    add_text(command, "SET", "", options->set, "A parameter set; 'hashgrove params' lists them")->required();
    add_text(command, "--out", "DIR", options->out, "The batch folder")->required();
    CLI::Option* count =
        command->add_option("--count", options->count, "How many keys, named key-000001 and on (default: 1)")
            ->type_name("N")
            ->transform(decimal(1, limits::keys_in_batch));
    add_repeated(command, "--id", "ID", options->ids, "Make a key of this name; repeat for more")
        ->excludes(count);
    add_repeated(
        command, "--to", "RECIPIENT", options->recipients,
        "A public key or certificate that can open the keys; repeat for more (default: your identity)");
    command
        ->add_option_function<std::string>(
            "--check",
            [check = &options->check](const std::string& name) { *check = check_level_named(name); },
            "sample (default) recomputes a few leaves; twice builds every tree again; cross does so on "
            "another back end")
        ->type_name("LEVEL")
        ->check(CLI::IsMember({"sample", "twice", "cross"}).description(""));
  }

  static void add_access(CLI::App* command, server::ServerAccess& access) {
    add_text(command, "--server", "ADDR", access.address, "HOST:PORT")
        ->envname("HASHGROVE_SERVER")
        ->required();
    add_text(command, "--ca", "FILE", access.ca,
             "The authority of the server's certificate (default: the system's)")
        ->envname("HASHGROVE_CA");
    add_text(command, "--token-file", "FILE", access.token_file, "A file that holds your bearer token")
        ->envname("HASHGROVE_TOKEN_FILE");
    CLI::Option* certificate =
        add_text(command, "--cert", "FILE", access.certificate, "Your client certificate")
            ->envname("HASHGROVE_CERT");
    add_text(command, "--key", "FILE", access.private_key, "Its private key, unless that is in the same file")
        ->envname("HASHGROVE_KEY")
        ->needs(certificate);
    command->add_flag("--insecure", access.insecure, "Use no TLS; only for a loopback address");
  }

  void add_identity() {
    const auto [command, options] = add_command<IdentityOptions>(
        "identity", "Make an ML-KEM-1024 key for keys to be sealed to", {"identity alice.pem"});
    add_text(command, "FILE", "", options->file, "The private key; FILE.pub gets the public one")->required();
  }

  void add_keygen() {
    const auto [command, options] = add_command<KeygenOptions>(
        "keygen", "Make a batch of keys, or finish an interrupted one",
        {"keygen XMSS-SHA2_10_256 --count 100 --out keys",
         "keygen XMSS-SHA2_20_256 --id firmware --to alice.pem.pub --check cross --out root"});
    add_batch(command, options);
    add_backend(command, options->backend);
  }

  void add_readers() {
    const auto [list, list_options] = add_command<ListOptions>(
        "list", "Print a batch's ids, sets and public keys", {"list keys", "list keys --json"});
    add_text(list, "DIR", "", list_options->folder, "The batch folder")->required();

    const auto [inspect, inspect_options] = add_command<InspectOptions>(
        "inspect", "Print one key's record, without secrets", {"inspect keys/key-000001.key"});
    add_text(inspect, "KEY", "", inspect_options->key, "A .key file")->required();
  }

  void add_check() {
    const auto [command, options] = add_command<CheckOptions>(
        "check", "Say whether a batch or key is complete and undamaged, and rebuild it from its seeds",
        {"check keys", "check keys --identity alice.pem --sample 10",
         "check keys/key-000001.key --backend reference"});
    add_text(command, "DIR|KEY", "", options->target, "A batch folder or a .key file")->required();
    add_text(command, "--identity", "FILE", options->identity,
             "The private key that opens them (default: yours, if it does)");
    command
        ->add_option("--sample", options->sample,
                     "Open every key, but rebuild only this many, chosen at random")
        ->type_name("N")
        ->transform(decimal(0, limits::keys_in_batch));
    add_backend(command, options->backend);
  }

  void add_crosscheck() {
    const auto [command, options] = add_command<CrosscheckOptions>(
        "crosscheck", "Give the same throwaway seeds to every back end, and compare every node",
        {"crosscheck", "crosscheck XMSS-SHA2_10_256 --count 20 --require cuda --emit answers.jsonl",
         "crosscheck XMSS-SHA2_16_256 --skip reference --skip portable"});
    add_text(command, "SET", "", options->sets,
             "Parameter sets (default: a small one for each kind of tree)");
    command->add_option("--count", options->count, "Keys of each set (default: 1)")
        ->type_name("N")
        ->transform(decimal(1, limits::keys_in_crosscheck));
    add_repeated(command, "--require", "BACKEND", options->required,
                 "Fail if this back end is unavailable; repeat for more");
    add_repeated(command, "--skip", "BACKEND", options->skipped, "Leave this back end out; repeat for more");
    add_text(command, "--seed", "HEX", options->seed, "Repeat the run that printed this test seed");
    add_text(command, "--emit", "FILE", options->emit,
             "Write the seeds and public keys as lines for 'hashgrove kat'");
    add_threads(command, options->threads);
  }

  void add_kat() {
    const auto [command, options] = add_command<KatOptions>(
        "kat", "Compute public keys from seeds, and compare them with known answers",
        {"kat answers.jsonl --backend cuda", "kat --only XMSS-SHA2_10 < answers.jsonl"});
    add_text(command, "FILE", "", options->files,
             "JSON Lines of params, seed and, to compare, public_key (default: standard input)");
    add_repeated(command, "--only", "TEXT", options->only,
                 "Keep the lines whose params contain TEXT; repeat to narrow");
    add_backend(command, options->backend);
  }

  void add_listings() {
    const auto [params, options] = add_command<ParamsOptions>(
        "params", "List parameter sets, with their sizes, work, time and standards",
        {"params", "params SLH-DSA --json", "params 15/4,10/8"});
    add_text(params, "FILTER", "", options->filter,
             "A part of the sets' names, or a whole name in any spelling");
    add_backend(params, options->backend);
    add_command<BackendsOptions>("backends", "List what this machine offers, and why not the rest",
                                 {"backends"});
  }

  void add_server_commands() {
    const auto [serve, options] = add_command<ServeOptions>(
        "serve", "Run the gRPC key generation service",
        {"serve --data state --init", "serve --data state --listen 0.0.0.0:50051 --metrics 127.0.0.1:9464",
         "serve --data trial --insecure"});
    add_text(serve, "--data", "DIR", options->data, "Where jobs and sealed keys are kept")->required();
    add_text(serve, "--listen", "ADDR", options->listen,
             "HOST:PORT; port 0 takes any (default: the configuration's, or localhost:50051)");
    add_text(serve, "--config", "FILE", options->config,
             "The configuration (default: config.toml under --data)");
    CLI::Option* init = serve->add_flag("--init", options->init,
                                        "Make a configuration with certificates and a first token, if there "
                                        "is none. Then serve if --listen is given, and exit if not");
    serve
        ->add_flag("--insecure", options->insecure,
                   "Use no TLS, and need no credentials; only on a loopback address")
        ->excludes(init);
    add_text(serve, "--metrics", "ADDR", options->metrics, "Serve Prometheus metrics there, at /metrics");
    add_backend(serve, options->backend);

    const auto [token, token_options] = add_command<TokenOptions>(
        "token", "Make a bearer token, and print its hash for the server's configuration",
        {"token factory.token"});
    add_text(token, "FILE", "", token_options->file, "The new file that gets the token")->required();
  }

  void add_client_commands() {
    const auto [submit, options] = add_command<SubmitOptions>(
        "submit", "Have a server make a batch of keys, or go on with an interrupted one",
        {"submit XMSS-SHA2_10_256 --count 1000 --to alice.pem.pub --out keys --server gpu1:50051 --ca ca.pem "
         "--token-file token",
         "submit XMSS-SHA2_10_256 --out keys --server localhost:50051 --insecure"});
    add_batch(submit, options);
    add_access(submit, options->access);
    submit
        ->add_option("--retry-for", options->retry_seconds,
                     "How long to wait for a server that has gone away (default: 120)")
        ->type_name("SECONDS")
        ->transform(decimal(0, 1'000'000));
    submit->add_flag("--keep-job", options->keep_job,
                     "Leave the job on the server when all its keys are here");

    const auto [jobs, jobs_options] =
        add_command<JobsOptions>("jobs", "List, show, cancel or delete your jobs on a server",
                                 {"jobs --server gpu1:50051 --ca ca.pem --token-file token",
                                  "jobs cancel JOB --server localhost:50051 --insecure"});
    jobs->add_option("ACTION", jobs_options->action,
                     "list (default), show, cancel, or delete, which erases the job's keys")
        ->type_name("")
        ->check(CLI::IsMember({"list", "show", "cancel", "delete"}).description(""));
    add_text(jobs, "JOB", "", jobs_options->job_id, "A job's id");
    add_access(jobs, jobs_options->access);

    const auto [health, health_options] = add_command<HealthOptions>(
        "health", "Say whether a server can make keys now", {"health --server gpu1:50051 --ca ca.pem"});
    add_access(health, health_options->access);
    health->add_flag("--liveness", health_options->liveness,
                     "Ask only whether it is running, even with its device out of service");
  }

  Console& console_;
  CLI::App app_{"Batch key generation for hash-based signatures, on GPUs and CPUs.", "hashgrove"};
  std::function<Exit()> chosen_;
};

}  // namespace

Exit parse_and_run(int argc, const char* const* argv, Console& console) {
  return Parser(console).parse_and_run(argc, argv);
}

}  // namespace hashgrove::cli
