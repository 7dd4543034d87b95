#include "api/report_page.hpp"

#include <algorithm>

#include "hashgrove/text.hpp"

namespace hashgrove::api {
namespace {

using ReportJson = nlohmann::ordered_json;

constexpr const char* page_head = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --line: #8885; --good: #1a7f37; --bad: #cf222e; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; } h2 { font-size: 1.15rem; margin: 1.8rem 0 .4rem; }
.verdict { padding: .7rem 1rem; border: 2px solid var(--good); border-left-width: 10px; font-size: 1.1rem; }
.verdict.failed { border-color: var(--bad); }
.wide { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; margin-bottom: 1rem; }
th, td { text-align: left; vertical-align: top; padding: .25rem .8rem .25rem 0; border-bottom: 1px solid var(--line); }
th { font-weight: 600; white-space: nowrap; } th[scope=row] { width: 12rem; }
tr { break-inside: avoid; } tr.failed td { color: var(--bad); font-weight: 600; }
bdi { white-space: pre-wrap; } .long { overflow-wrap: anywhere; } .hex, pre { font: 13px/1.6 ui-monospace, monospace; }
pre { white-space: pre-wrap; overflow-wrap: anywhere; padding: .7rem; border: 1px solid var(--line); }
@media (max-width: 40rem) { th[scope=row] { width: auto; white-space: normal; } }
</style>
)";

std::string html_text(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text))
    escaped += std::string_view("<>&\"'").find(c) == std::string_view::npos
                   ? std::string(1, c)
                   : "&#" + std::to_string(int{c}) + ";";
  return escaped;
}

/// "compared_with" becomes "Compared with".
std::string html_label(std::string name) {
  std::ranges::replace(name, '_', ' ');
  if (const std::size_t at = name.find("backend"); at != std::string::npos) name.insert(at + 4, " ");
  name[0] = static_cast<char>(std::toupper(name[0]));
  return html_text(name);
}

/// Each text is isolated, so that one written from right to left cannot reorder its neighbours.
std::string html_scalar(const ReportJson& value) {
  constexpr std::size_t long_text = 32;
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
  const bool is_long = text.size() >= long_text;
  return std::string("<bdi") + (is_long ? R"( class="long)" : "") +
         (is_long && from_hex(text) ? " hex" : "") + (is_long ? "\">" : ">") + html_text(text) + "</bdi>";
}

std::string html_value(const ReportJson& value) {
  if (!value.is_structured()) return html_scalar(value);
  std::vector<std::string> lines;
  for (const auto& item : value.items())
    lines.push_back((value.is_object() ? html_label(item.key()) + ": " : "") + html_scalar(item.value()));
  return joined(lines, "<br>");
}

std::string table_of_fields(const ReportJson& object) {
  std::string html = "<table>\n";
  for (const auto& field : object.items())
    html += R"(<tr><th scope="row">)" + html_label(field.key()) + "</th><td>" + html_value(field.value()) +
            "</td></tr>\n";
  return html + "</table>\n";
}

std::string table_of_rows(const ReportJson& rows) {
  std::string html = R"(<div class="wide"><table><thead><tr>)";
  for (const auto& column : rows[0].items())
    html += R"(<th scope="col">)" + html_label(column.key()) + "</th>";
  html += "</tr></thead>\n";
  for (const ReportJson& row : rows) {
    html += row.value("result", "") == "differs" ? R"(<tr class="failed">)" : "<tr>";
    for (const ReportJson& cell : row) html += "<td>" + html_value(cell) + "</td>";
    html += "</tr>\n";
  }
  return html + "</table></div>\n";
}

std::string html_section(const ReportJson& section) {
  constexpr std::size_t most_columns = 6;
  if (section.empty()) return "<p>None.</p>\n";
  if (section.is_object()) return table_of_fields(section);
  if (section[0].is_object() && section[0].size() <= most_columns) return table_of_rows(section);
  std::string html;
  for (const ReportJson& item : section)
    html += item.is_object() ? table_of_fields(item) : "<p>" + html_scalar(item) + "</p>\n";
  return html;
}

}  // namespace

std::string report_page(const ReportJson& report) {
  const std::string title = "hashgrove " + html_text(report.value("kind", "")) + " report";
  const bool ok = report.value("ok", false);
  std::string html = page_head + ("<title>" + title + "</title></head>\n<body><h1>" + title + "</h1>\n");
  html += std::string(ok ? R"(<p class="verdict"><strong>Passed.)"
                         : R"(<p class="verdict failed"><strong>FAILED.)") +
          "</strong> " + html_text(report.value("summary", "")) + "</p>\n";
  for (const auto& section : report.items()) {
    if (section.value().is_structured())
      html += "<h2>" + html_label(section.key()) + "</h2>\n" + html_section(section.value());
  }
  return html + "<h2>To repeat it</h2>\n<pre>" + html_text(report.value("command", "")) +
         "</pre>\n</body></html>\n";
}

}  // namespace hashgrove::api
