// verify_audit_logs of admin.hpp.
#include <format>
#include <nlohmann/json.hpp>

#include "host/base/lines.hpp"
#include "host/base/text.hpp"
#include "server/admin.hpp"
#include "server/observe/audit_chain.hpp"

namespace hashgrove::server {
namespace {

/// The lines of one chain in one file.
struct Stretch {
  std::string start;  // for people: where its first line is
  std::uint64_t first_number;
  std::string previous;
  ChainLink last;
};

bool looks_like_an_audit_line(std::string_view text) {
  const auto json = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  // The operator's log has events too, but each with a level.
  return json.is_object() && json.contains("event") && !json.contains("level");
}

std::string lines_text(std::uint64_t first, std::uint64_t last) {
  return first == last ? std::format("its line number {} is missing", first)
                       : std::format("its lines number {} to {} are missing", first, last);
}

class AuditVerifier {
 public:
  AuditVerifier(const std::vector<std::string>& heads, bool mixed) : mixed_(mixed) {
    for (const std::string& head : heads) unmet_heads_.insert(digest_in_hex(head));
    given_heads_ = unmet_heads_;
  }

  void read(const Path& log) {
    constexpr std::size_t longest_line = std::size_t{1} << 20;
    std::map<std::string, Stretch> of_file;
    bool has_audit_line = false;
    for_each_line(log, longest_line, [&](std::string_view text, std::uint64_t number) {
      const std::string_view json = text.substr(std::min(text.find('{'), text.size()));
      const auto place = [&] { return std::format("line {} of {}", number, shown(log)); };
      if (const std::optional<ChainedLine> line = parse_chained_line(json)) {
        has_audit_line = true;
        add(*line, place, of_file);
        if (!mixed_ && !trimmed(text).starts_with('{'))
          note_stray(place() + " has text before it that is not part of the chain");
      } else if (!trimmed(text).empty()) {
        const bool is_audit_line = looks_like_an_audit_line(json);
        has_audit_line = has_audit_line || is_audit_line;
        ++verdict_.unchained;
        if (!mixed_ || (is_audit_line && !of_file.empty()))
          note_stray(place() + " is not part of the chain, so it was added or changed");
      }
    });
    if (!has_audit_line && std::filesystem::is_regular_file(log) && !is_empty(log))
      throw InputError(
          shown(log) +
          " has no line of an audit log. If it is compressed, or wrapped in other JSON, unpack it first");
    for (auto& [chain, stretch] : of_file) stretches_[chain].push_back(std::move(stretch));
  }

  AuditVerdict finish(const std::optional<ChainLink>& recorded) {
    if (recorded) anchored_.insert(recorded->chain);
    for (auto& [chain, stretches] : stretches_) {
      join(stretches);
      if ((recorded || !given_heads_.empty()) && !anchored_.contains(chain))
        verdict_.add_problem(stretches.front().start + " begins another chain, of which no head was given");
    }
    if (recorded && !has_met_recorded_) {
      const auto found = stretches_.find(recorded->chain);
      const std::uint64_t last = found == stretches_.end() ? 0 : found->second.back().last.number;
      verdict_.add_problem(
          last < recorded->number
              ? "the log ends before the server's last line: " + lines_text(last + 1, recorded->number)
              : "the log does not have the line that the server wrote last, so it was rewritten");
    }
    for (const std::string& head : unmet_heads_)
      verdict_.add_problem("no line has the head " + head +
                           ", so the log was rewritten or cut short, or a file is missing");
    if (verdict_.entries == 0)
      verdict_.add_problem("no line is chained, so nothing shows whether the log was changed");
    return verdict_;
  }

  std::string recorded_hash;

 private:
  void note_stray(const std::string& problem) {
    verdict_.has_strays = true;
    verdict_.add_problem(problem);
  }

  void add(const ChainedLine& line, const std::function<std::string()>& place,
           std::map<std::string, Stretch>& of_file) {
    ++verdict_.entries;
    const auto found = of_file.find(line.link.chain);
    if (!line.is_intact) verdict_.add_problem(place() + " was changed");
    if (found == of_file.end()) {
      of_file.emplace(line.link.chain, Stretch{place(), line.link.number, line.previous, line.link});
    } else {
      if (line.is_intact) require_next(found->second.last, line.link.number, line.previous, place);
      found->second.last = line.link;
    }
    if (!line.is_intact) return;
    has_met_recorded_ = has_met_recorded_ || line.link.hash == recorded_hash;
    if (given_heads_.contains(line.link.hash) || unmet_heads_.contains(line.previous))
      anchored_.insert(line.link.chain);
    unmet_heads_.erase(line.link.hash);
    unmet_heads_.erase(line.previous);
  }

  void require_next(const ChainLink& last, std::uint64_t number, const std::string& previous,
                    const std::function<std::string()>& place) {
    if (number > last.number + 1) {
      verdict_.add_problem("the chain is broken before " + place() + ": " +
                           lines_text(last.number + 1, number - 1));
    } else if (number <= last.number) {
      verdict_.add_problem(place() + " is repeated, or out of order");
    } else if (previous != last.hash) {
      verdict_.add_problem("the line before " + place() + " is not the one that the server wrote");
    }
  }

  void join(std::vector<Stretch>& stretches) {
    std::ranges::stable_sort(stretches, {}, &Stretch::first_number);
    const Stretch& oldest = stretches.front();
    if (oldest.first_number > 1 && !given_heads_.contains(oldest.previous)) {
      verdict_.add_problem(std::format(
          "the chain does not begin at {}: {}. If older files were removed on purpose, their head must be {}",
          oldest.start, lines_text(1, oldest.first_number - 1), printable(oldest.previous)));
    }
    for (std::size_t i = 1; i < stretches.size(); ++i)
      require_next(stretches[i - 1].last, stretches[i].first_number, stretches[i].previous,
                   [&] { return stretches[i].start; });
    verdict_.heads.push_back(printable(stretches.back().last.hash));
  }

  bool mixed_;
  std::set<std::string> anchored_;  // chains
  std::set<std::string> given_heads_;
  std::set<std::string> unmet_heads_;
  bool has_met_recorded_ = false;
  std::map<std::string, std::vector<Stretch>> stretches_;  // by chain
  AuditVerdict verdict_;
};

}  // namespace

AuditVerdict verify_audit_logs(const std::vector<Path>& logs, const std::vector<std::string>& known_heads,
                               const std::optional<Path>& data, bool mixed) {
  AuditVerifier verifier(known_heads, mixed);
  // Before the logs, which a running server makes longer.
  const std::optional<ChainLink> recorded = data ? read_audit_head(*data / audit_head_file) : std::nullopt;
  if (data && !recorded)
    throw InputError(shown(*data / audit_head_file) + " is missing or damaged, or cannot be read");
  if (recorded) verifier.recorded_hash = recorded->hash;
  for (const Path& log : logs) verifier.read(log);
  return verifier.finish(recorded);
}

}  // namespace hashgrove::server
