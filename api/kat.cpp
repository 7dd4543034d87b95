// Known answers. docs/commands.md says what a line may ask.
#include <charconv>
#include <cmath>
#include <format>
#include <nlohmann/json.hpp>
#include <ranges>

#include "api/guard.hpp"
#include "hashgrove/audit.hpp"
#include "hashgrove/limits.hpp"
#include "host/engine/engines.hpp"
#include "host/engine/pipeline.hpp"
#include "host/interchange/formats.hpp"
#include "host/keys/kdf.hpp"
#include "host/signing/signatures.hpp"
#include "kernels/lyra2/lyra2.hpp"

namespace hashgrove::api {
namespace {

struct KnownAnswer {
  JsonFields fields;  // empty if the filter drops the line
  bool compared = false;
  std::string source{};                  // what the line says of itself, such as an ACVP test's number
  std::vector<std::string> differing{};  // the fields that are not as the line has them
};

class Answerer {
 public:
  /// `sse2` is a path of Lyra2 alone. For other lines it is an unknown back end.
  Answerer(const KnownAnswerOptions& options, const Events& events)
      : options_(options),
        events_(events),
        backends_(options.hardware.backend == "sse2" ? "portable" : options.hardware.backend,
                  options.hardware.threads) {}

  /// An InputError says what is wrong with "it", and leaves in `answer` what was known by then.
  void answer(std::string_view line, KnownAnswer& answer);

 private:
  /// Lines often share a key, so the last one is kept.
  const SigningKey& key_from(const ParameterSet& set, ByteView seed);

  const KnownAnswerOptions& options_;
  const Events& events_;
  SigningBackends backends_;
  Engines engines_{
      options_.hardware.backend, {.threads = options_.hardware.threads}, CheckLevel::sample, events_};
  std::optional<SigningKey> last_key_;
};

/// A field that is null counts as absent.
class KatLine {
 public:
  explicit KatLine(std::string_view text) : json_(nlohmann::json::parse(text, nullptr, false)) {
    if (!json_.is_object()) throw InputError("it is not a JSON object");
  }

  [[nodiscard]] bool has(const std::string& name) const {
    return json_.contains(name) && !json_.at(name).is_null();
  }

  [[nodiscard]] std::string text(const std::string& name) const {
    if (!has(name)) throw InputError("it has no " + name);
    if (!json_.at(name).is_string()) throw InputError("its " + name + " is not a string");
    return json_.at(name).get<std::string>();
  }

  [[nodiscard]] std::string source() const {
    return has("source") && json_.at("source").is_string() ? text("source") : "";
  }

  [[nodiscard]] Bytes bytes(const std::string& name) const {
    std::optional<Bytes> decoded = from_hex(trimmed(text(name)));
    if (!decoded) throw InputError("its " + name + " is not an even number of hex digits");
    return *std::move(decoded);
  }

  [[nodiscard]] std::optional<Bytes> bytes_if_any(const std::string& name) const {
    return has(name) ? std::optional(bytes(name)) : std::nullopt;
  }

  [[nodiscard]] std::uint64_t number_below(const std::string& name, std::uint64_t bound) const {
    const bool is_number = has(name) && json_.at(name).is_number();
    const std::string digits = is_number ? json_.at(name).dump() : std::string(trimmed(text(name)));
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc{} || end != digits.data() + digits.size() || value >= bound)
      throw InputError("its " + name + " is not a whole number below " + std::to_string(bound));
    return value;
  }

  [[nodiscard]] bool expects_valid() const {
    if (has("valid") && !json_.at("valid").is_boolean())
      throw InputError("its valid is neither true nor false");
    return !has("valid") || json_.at("valid").get<bool>();
  }

  [[nodiscard]] SignatureForm form(const ParameterSet& set) const {
    const std::string interface = has("interface") ? text("interface") : "external";
    if (interface != "internal" && interface != "external")
      throw InputError("its interface is neither internal nor external");
    SignatureForm stated{.context = bytes_if_any("context").value_or(Bytes()),
                         .internal = interface == "internal",
                         .prehash = has("prehash") ? text("prehash") : ""};
    require_fit(stated, set);
    return stated;
  }

 private:
  nlohmann::json json_;
};

/// All that a line with a seed asks, read before any work is done for it.
struct KatQuestion {
  KatQuestion(const KatLine& line, const ParameterSet& set)
      : seed(line.bytes("seed")),
        public_key(line.bytes_if_any("public_key")),
        signature(line.bytes_if_any("signature")),
        private_key(line.bytes_if_any("private_key")) {
    if (seed.size() != set.seed_bytes()) {
      throw InputError("its seed has " + counted(seed.size(), "byte") + ", and " + set.name + " takes " +
                       std::to_string(set.seed_bytes()));
    }
    if (line.has("message") || signature) {
      message = line.bytes("message");
      form = line.form(set);
      if (set.stateful()) index = line.number_below("index", set.index_count());
      randomness = line.bytes_if_any("randomness");
      if (randomness && (set.stateful() || randomness->size() != set.node_bytes()))
        throw InputError("only SLH-DSA takes randomness, of as many bytes as a node has");
    }
    if (line.has("format") || private_key) {
      format = &find_format(line.text("format"));
      if (!format->is_private()) throw InputError("its format is not a private one");
      if (const std::string cause = format->why_not(set, 0); !cause.empty()) throw InputError(cause);
    }
  }

  Bytes seed;
  std::optional<Bytes> public_key;
  std::optional<Bytes> signature;
  std::optional<Bytes> private_key;
  std::optional<Bytes> message;
  std::optional<Bytes> randomness;
  SignatureForm form;
  std::uint64_t index = 0;
  const Format* format = nullptr;
};

void add_computed(KnownAnswer& answer, const std::string& name, ByteView computed,
                  const std::optional<Bytes>& expected) {
  answer.fields.emplace_back(name, to_hex(computed));
  answer.compared = answer.compared || expected;
  if (expected && !std::ranges::equal(computed, *expected)) answer.differing.push_back(name);
}

void add_verdict(KnownAnswer& answer, const KatLine& line, const ParameterSet& set,
                 const ChainBackend& chains) {
  const PublicKey key{set, line.bytes("public_key")};
  if (!set.fits(key.raw)) throw InputError("its public_key is not one of " + set.name);
  const bool expected = line.expects_valid();
  const bool valid =
      hashgrove::verify(key, Message(line.bytes("message")), line.bytes("signature"), line.form(set), chains)
          .valid;
  answer.fields.emplace_back("valid", valid);
  answer.compared = true;
  if (valid != expected) answer.differing.emplace_back("valid");
}

/// On the path that `backend` names, or else on every one.
void add_lyra2(KnownAnswer& answer, const KatLine& line, const std::string& backend) {
  using kernels::Lyra2Costs;
  const std::string sponge = ascii_upper(line.text("sponge"));
  if (sponge != "BLAKE2B" && sponge != "BLAMKA") throw InputError("its sponge is neither blake2b nor blamka");
  if (line.has("cols") && line.number_below("cols", UINT32_MAX) != Lyra2Costs::columns)
    throw InputError("its cols is not 256, the only width that is built");
  const Lyra2Costs costs{sponge == "BLAMKA" ? kernels::Lyra2Sponge::blamka : kernels::Lyra2Sponge::blake2b,
                         static_cast<std::uint32_t>(line.number_below("rows", UINT32_MAX)),
                         static_cast<std::uint32_t>(line.number_below("t_cost", UINT32_MAX))};
  Kdf{sponge == "BLAMKA" ? KdfFunction::lyra2_blamka : KdfFunction::lyra2_blake2b,
      std::max(costs.rows, 3U) * Lyra2Costs::row_bytes / 1024, std::max(costs.time, 1U), 1}
      .require_sound();
  const Bytes password = line.bytes("password");
  const Bytes salt = line.bytes("salt");
  const std::size_t size = line.number_below("out_len", limits::lyra2_output_bytes + 1);
  const std::optional<Bytes> expected = line.bytes_if_any("output");

  std::vector<kernels::Lyra2Path> paths = kernels::lyra2_paths();
  if (const auto named = std::ranges::find(paths, backend, &kernels::Lyra2Path::name); named != paths.end())
    paths = {*named};
  std::vector<std::string> names;
  Bytes first;
  for (const kernels::Lyra2Path& path : paths) {
    Bytes output(size);
    kernels::lyra2(costs, password, salt, output, path);
    if (names.empty()) first = output;
    names.emplace_back(path.name);
    if (output != expected.value_or(first)) answer.differing.push_back("output on " + names.back());
  }
  answer.fields.emplace_back("output", to_hex(first));
  answer.fields.emplace_back("paths", names);
  answer.compared = expected || !answer.differing.empty();
}

void Answerer::answer(std::string_view line, KnownAnswer& answer) {
  const KatLine fields(line);
  const std::string params = fields.text("params");
  if (!std::ranges::all_of(options_.only,
                           [&](const std::string& part) { return name_contains(params, part); }))
    return;
  answer.source = fields.source();
  answer.fields.emplace_back("params", params);
  if (ascii_upper(params) == "LYRA2") {
    add_lyra2(answer, fields, options_.hardware.backend);
    return;
  }
  const ParameterSet set = find_parameter_set(params);
  answer.fields.back().second = set.name;
  if (!fields.has("seed") && fields.has("signature")) {
    add_verdict(answer, fields, set, backends_.chains());
    return;
  }

  const KatQuestion question(fields, set);
  const SigningKey& key = key_from(set, question.seed);
  add_computed(answer, "public_key", key.public_key.raw, question.public_key);
  KeyTrees trees(key, {backends_, nullptr});
  if (question.message) {
    const Message message(*question.message);
    add_computed(answer, "signature",
                 set.stateful() ? sign_at(trees, question.index, message, question.form)
                                : sign_stateless(key, backends_, message,
                                                 {.form = question.form,
                                                  .deterministic = true,
                                                  .second_build = SecondBuild::none,
                                                  .randomness = question.randomness}),
                 question.signature);
  }
  if (question.format != nullptr)
    add_computed(answer, "private_key", encode_private_key(*question.format, trees, 0), question.private_key);
}

const SigningKey& Answerer::key_from(const ParameterSet& set, ByteView seed) {
  if (last_key_ && last_key_->set().name == set.name && std::ranges::equal(last_key_->seed, seed))
    return *last_key_;
  const Engine& engine = engines_.for_kind(set.kind);
  SigningKey key{{set, {}}, {seed.begin(), seed.end()}, 0, {}};
  const auto keep = [&](std::span<const BuiltKey> built) {
    key.public_key.raw = built[0].public_key;
    key.cache_level = built[0].cache_level;
    key.cache = built[0].cache;
  };
  build_keys(
      engine,
      {.set = set,
       .count = 1,
       .seeds = [&](std::uint64_t, std::span<std::uint8_t> out) { std::ranges::copy(seed, out.begin()); },
       .deliver = keep},
      {.progress = [&](std::uint64_t leaves) {
        events_.progress(set.name,
                         std::ldexp(static_cast<double>(leaves), -static_cast<int>(set.tree_height())), 1);
      }});
  return last_key_.emplace(std::move(key));
}

void answer_line(Answerer& answerer, const std::string& where, std::string_view line,
                 KnownAnswerResult& result, const Events& events) {
  KnownAnswer answer;
  const auto from = [&] { return answer.source.empty() ? "" : " (" + printable(answer.source) + ")"; };
  try {
    answerer.answer(line, answer);
    if (answer.fields.empty()) return;
    if (answer.compared) answer.fields.emplace_back("match", answer.differing.empty());
    std::uint64_t& compared = answer.differing.empty() ? result.matched : result.differed;
    ++(answer.compared ? compared : result.computed);
    for (const std::string& field : answer.differing)
      events.warn(std::format("{}{} differs{}", where, field, from()));
  } catch (const InputError& error) {
    ++result.unusable;
    answer.fields.emplace_back("error", std::string(error.what()));
    events.warn(where + error.what() + from());
  }
  if (events.on_comparison) events.on_comparison(answer.fields);
}

}  // namespace

KnownAnswerResult run_known_answers(const KnownAnswerOptions& options, const Events& events) {
  return guarded([&, events = stoppable(shielded(events))] {
    // All are read first, so that a misspelt name is found before any work.
    std::vector<std::pair<std::string, Bytes>> inputs;
    inputs.reserve(options.files.size());
    for (const Path& file : options.files) {
      inputs.emplace_back(file == standard_input ? "standard input" : shown(file),
                          plain_text<Bytes>(read_file(file, limits::known_answer_file_bytes)));
    }
    Answerer answerer(options, events);
    KnownAnswerResult result;
    for (const auto& [name, text] : inputs) {
      for (std::uint64_t number = 0; const auto range : std::views::split(as_text(text), '\n')) {
        ++number;
        end_if_stopped(events.should_stop);
        if (const std::string_view line = trimmed({range.begin(), range.end()}); !line.empty())
          answer_line(answerer, std::format("{}, line {}: ", name, number), line, result, events);
      }
    }
    if (result.matched + result.differed + result.computed + result.unusable > 0) return result;
    throw InputError(options.only.empty()
                         ? "the input has no lines"
                         : "no line's params contain " + in_quotes(joined(options.only, "' and '")));
  });
}

}  // namespace hashgrove::api
