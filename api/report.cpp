// Reports of checks. The JSON is the one model, and the page only lays it out.
#include <sys/utsname.h>

#include <fstream>

#include <unistd.h>
#include <cmath>
#include "api/guard.hpp"
#include "api/report_page.hpp"
#include "hashgrove/custody.hpp"
#include "host/base/files.hpp"
#include "host/base/machine.hpp"
#include "host/base/text.hpp"
#include "host/base/version.hpp"
#include "host/statement/maker.hpp"

namespace hashgrove::api {
namespace {

using ReportBody = nlohmann::ordered_json;

void add_machine(ReportBody& report) {
  utsname system{};
  uname(&system);
  const std::string driver = labelled_value("/proc/driver/nvidia/version", "NVRM version");
  report["machine"] = {{"processor", processor_name()},
                       {"processors_online", sysconf(_SC_NPROCESSORS_ONLN)},
                       {"memory", labelled_value("/proc/meminfo", "MemTotal")},
                       {"system", joined({system.sysname, system.release, system.machine}, " ")},
                       {"nvidia_driver", driver.empty() ? "none found" : driver}};
  report["backends"] = ReportBody::array();
  for (const BackendInfo& backend : describe_backends())
    report["backends"].push_back(
        {{"name", backend.name}, {"available", backend.is_available}, {"detail", backend.detail}});
  report["versions"] = {{"hashgrove", version()},
                        {"openssl", OpenSSL_version(OPENSSL_VERSION_STRING)},
                        {"compiler", __VERSION__}};
}

ReportBody statement_json(const StatementInfo& statement) {
  ReportBody json = {{"maker", statement.maker},
                     {"subject", statement.subject},
                     {"time", statement.time},
                     {"batch_id", statement.batch_id},
                     {"keys", statement.keys},
                     {"root", statement.root},
                     {"params", statement.params},
                     {"recipients", statement.recipients},
                     {"has_other_recipients", statement.has_other_recipients},
                     {"quorum", std::max(statement.quorum, 1U)},
                     {"check_levels", statement.checks},
                     {"backends", statement.backends},
                     {"check_backends", statement.check_backends},
                     {"generators", statement.generators}};
  if (!statement.job_id.empty()) json.update({{"job_id", statement.job_id}, {"tenant", statement.tenant}});
  if (!statement.resealed_from.empty()) json["resealed_from"] = statement.resealed_from;
  return json;
}

std::vector<std::string> what_was_compared(const CheckResult& result) {
  const bool is_public = result.checked.extension() == ".pub" || result.checked.extension() == ".proof";
  std::vector<std::string> steps;
  if (!is_public)
    steps.emplace_back(
        "Each record was compared with its checksum. In a batch, it was also compared with the batch's "
        "description, and with its public key file or receipt.");
  constexpr std::array of_maker = {
      "No statement was examined, so nothing shows who made the keys.",
      "Each key was compared with a signed statement, but its signer was not compared with a known maker.",
      "Each key was compared with a signed statement, and its signer with the makers that the command names.",
      "The keys could not all be shown to be those that a maker signed for."};
  steps.emplace_back(of_maker.at(static_cast<std::size_t>(result.maker)));
  steps.push_back(
      result.opened == 0
          ? "No key was opened, so nothing shows that the keys can be opened, or that their seeds are right."
          : counted(result.opened, "key") + " opened: each sealed state was compared with its record.");
  if (result.rebuilt > 0) {
    steps.push_back(counted(result.rebuilt, "key") + " rebuilt from the seed on " +
                    joined(result.backends, " and ") +
                    ": each tree was compared with the public key, and with the stored tree cache.");
  }
  return steps;
}

ReportBody body_of(const CheckResult& result) {
  std::uint64_t problems = 0;
  for (const auto& [state, count] : result.problems) problems += count;
  ReportBody body = {{"counts",
                      {{"keys", result.keys},
                       {"opened", result.opened},
                       {"rebuilt", result.rebuilt},
                       {"problems", problems}}},
                     {"what_was_compared", what_was_compared(result)},
                     {"findings", ReportBody::array()},
                     {"statements", ReportBody::array()},
                     {"first_keys", ReportBody::array()}};
  for (const auto& [state, count] : result.problems) body["counts"][state] = count;
  for (const Finding& finding : result.first_findings)
    body["findings"].push_back(
        {{"id", finding.id}, {"state", name_of(finding.condition)}, {"problem", finding.problem}});
  for (const StatementInfo& statement : result.statements)
    body["statements"].push_back(statement_json(statement));
  for (const KeyInfo& key : result.first_keys)
    body["first_keys"].push_back(
        {{"id", key.id}, {"params", key.params}, {"public_key", to_hex(key.public_key)}});
  return body;
}

ReportBody body_of(const CrosscheckResult& result) {
  ReportBody comparisons = ReportBody::array();
  ReportBody differences = ReportBody::array();
  std::set<std::string> sets;
  std::uint64_t nodes = 0;
  for (const Comparison& row : result.rows) {
    sets.insert(row.params);
    if (row.is_baseline) continue;
    nodes += row.nodes;
    comparisons.push_back({{"params", row.params},
                           {"backend", row.backend},
                           {"compared_with", row.compared_with},
                           {"nodes", row.nodes},
                           {"seconds", std::round(row.seconds * 1000) / 1000},
                           {"result", row.place ? "differs" : "agrees"}});
    if (!row.place) continue;
    differences.push_back({{"params", row.params},
                           {"backend", row.backend},
                           {"compared_with", row.compared_with},
                           {"key", row.place->key},
                           {"tree", row.place->tree},
                           {"level", row.place->level},
                           {"index", row.place->index},
                           {"expected", to_hex(row.place->expected)},
                           {"actual", to_hex(row.place->actual)}});
  }
  return {{"counts",
           {{"sets", sets.size()},
            {"keys_of_each_set", result.keys_of_each_set},
            {"comparisons", comparisons.size()},
            {"nodes_compared", nodes},
            {"differences", differences.size()}}},
          {"what_was_compared",
           ReportBody::array({"Every back end got the same throwaway seeds, which follow from the test seed. "
                              "Every node of each tree was compared with the same node from the back end "
                              "that its row names. Leaves are at level 0."})},
          {"differences", differences},
          {"comparisons", comparisons}};
}

}  // namespace

struct Report::Parts {
  Parts(const ReportOptions& options, const Events& events)
      : file(nonempty(options.file, "the report")), folder(Folder::create_for(file)), start_time(utc_now()) {
    for (const Path& taken : {file, signature_file()}) {
      if (folder.has(taken.filename())) refuse(taken);
    }
    folder.require_writable();
    if (options.signer) signer.emplace(*options.signer, events);
  }

  [[nodiscard]] Path signature_file() const { return file.native() + ".cms"; }

  [[noreturn]] static void refuse(const Path& taken) {
    throw InputError(shown(taken) + " exists, and a report is never replaced", Code::file_exists);
  }

  /// `report` has the fields that differ between the kinds, and `run` what was checked.
  void publish(ReportBody report, ReportBody run, const ReportBody& body) const {
    run.update({{"start_time", start_time}, {"end_time", utc_now()}, {"user", user_at_host()}});
    if (signer) run["signed_by"] = signer->text();
    report["run"] = run;
    report.update(body);
    add_machine(report);
    const std::string extension = ascii_upper(file.extension().native());
    const std::string text = extension == ".HTML" || extension == ".HTM"
                                 ? report_page(report)
                                 : report.dump(2, ' ', false, ReportBody::error_handler_t::replace) + "\n";
    // A signer that fails must not cost the result of a long check.
    if (!folder.publish(file.filename(), as_bytes(text), public_file_mode)) refuse(file);
    if (signer &&
        !folder.publish(signature_file().filename(),
                        as_bytes(in_pem("CMS", signer->sign(text, /*detached=*/true))), public_file_mode))
      refuse(signature_file());
  }

  Path file;
  Folder folder;
  std::string start_time;
  std::optional<Maker> signer;
};

Report::Report(const ReportOptions& options, const Events& events)
    : parts_(guarded([&] { return std::make_unique<Parts>(options, shielded(events)); })) {}
Report::Report(Report&& other) noexcept = default;
Report& Report::operator=(Report&& other) noexcept = default;
Report::~Report() = default;

void Report::write(const CheckResult& result, const std::string& command) const {
  guarded([&] {
    const ReportBody body = body_of(result);
    const std::string problems = counted(body["counts"]["problems"].get<std::uint64_t>(), "problem");
    parts_->publish({{"format", report_format},
                     {"kind", "check"},
                     {"ok", result.ok()},
                     {"summary", "The check of " + counted(result.keys, "key") + " found " +
                                     (result.ok() ? "no problem" : problems) + "."},
                     {"command", command}},
                    {{"checked", full_path(result.checked).native()},
                     {"statement", name_of(result.maker)},
                     {"expected_makers", result.expected_makers},
                     {"opened_by", result.opened_by}},
                    body);
  });
}

void Report::write(const CrosscheckResult& result, const std::string& command) const {
  guarded([&] {
    parts_->publish(
        {{"format", report_format},
         {"kind", "crosscheck"},
         {"ok", result.all_agree},
         {"summary", result.all_agree ? "All back ends agree on every node." : "The back ends do not agree."},
         {"command", command}},
        {{"test_seed", to_hex(result.seed)}}, body_of(result));
  });
}

}  // namespace hashgrove::api
