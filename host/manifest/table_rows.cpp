// Manifests in CSV, and plain lists, which are one column without a header.
#include <algorithm>
#include <array>
#include <format>
#include <functional>

#include "host/formats/csv.hpp"
#include "host/limits.hpp"
#include "host/manifest/rows.hpp"
#include "host/util/text.hpp"
#include "host/util/unicode.hpp"
#include "kernels/errors.hpp"

namespace hashgrove::manifest {
namespace {

constexpr std::array<std::string_view, 4> known_delimiters = {",", ";", "\t", "|"};
/// Where there is one column, no delimiter shows, and any of these is a sign of a second.
constexpr std::string_view usual_delimiters = ",;\t";
constexpr std::size_t most_rows_above_header = 100;

bool is_filled(const std::string& cell) { return !stripped(cell).empty(); }
bool has_digit(std::string_view text) { return text.find_first_of("0123456789") != std::string_view::npos; }
bool has_space(std::string_view text) { return text.find(' ') != std::string_view::npos; }

/// Up to its last cell that is not blank.
std::size_t width_of(const CsvRow& row) {
  return static_cast<std::size_t>(std::find_if(row.cells.rbegin(), row.cells.rend(), is_filled).base() - row.cells.begin());
}

/// Blank rows, comments, and rules under a header.
bool is_decoration(const CsvRow& row) {
  if (!row.flaw.empty()) return false;
  const bool is_rule = row.text.size() > 2 && row.text.find_first_not_of("-=_+|:,; \t") == std::string_view::npos;
  return width_of(row) == 0 || is_rule || is_comment(row.text);
}

std::vector<std::string> names_in(const CsvRow& row) {
  std::vector<std::string> names;
  names.reserve(row.cells.size());
  for (const std::string& cell : row.cells) names.emplace_back(stripped(is_utf8(cell) ? cell : to_utf8(cell, "WINDOWS-1252")));
  return names;
}

struct Header {
  std::string_view delimiters;
  CsvRow row;
};

/// The first row with the id column's name, under whichever delimiter finds it first and parts it best.
std::optional<Header> find_header(std::string_view text, const std::string& id_column) {
  std::optional<Header> best;
  const auto rank = [](const CsvRow& row) { return std::pair(row.line, -std::ssize(row.cells)); };
  for (const std::string_view delimiter : known_delimiters) {
    CsvReader reader(text, delimiter, limits::manifest_row_bytes);
    CsvRow row;
    for (std::size_t seen = 0; seen <= most_rows_above_header && reader.next(row);) {
      if (width_of(row) == 0) continue;
      ++seen;
      if (!row.flaw.empty() || !Columns(names_in(row), id_column).id) continue;
      if (!best || rank(row) < rank(best->row)) best = {row.cells.size() == 1 ? usual_delimiters : delimiter, row};
      break;
    }
  }
  return best;
}

/// `="007"` is how a CSV file tells a spreadsheet to keep text as it is.
void set_id(Row& row, const std::string& cell) {
  row.is_literal = cell.size() > 2 && cell.starts_with("=\"") && cell.ends_with('"');
  row.id = row.is_literal ? stripped(std::string_view(cell).substr(2, cell.size() - 3)) : without_formula_guard(cell);
}

/// Says why a row's cells cannot be trusted, if they cannot.
bool is_whole(const CsvRow& row, std::size_t columns, RowSink& sink) {
  if (row.flaw.empty() && width_of(row) <= columns) return true;
  if (!row.flaw.empty()) {
    sink.problem(row.line, row.flaw);
  } else if (!spreadsheet_damage(row.text).empty()) {
    sink.add({row.line, std::string(row.text)});
  } else {
    sink.problem(row.line, std::format("it has {} cells, in a table of {}; put a cell that holds a delimiter in quotes",
                                       width_of(row), counted(columns, "column")));
  }
  return false;
}

/// Watches the ids go by, for the lines at the top and bottom of a table that are not ids.
class Margins {
 public:
  void add(const Row& row, bool is_short) {
    if (top_.size() < most_top_lines) top_.push_back(row);
    if (rows_ > 0) {
      any_space_before_last_ = any_space_before_last_ || has_space(last_.id);
      any_short_before_last_ = any_short_before_last_ || last_is_short_;
    }
    const bool like_a_serial = has_digit(row.id) && !has_space(row.id);
    if (!like_a_serial) odd_rows_end_ = rows_ + 1;
    last_ = row;
    last_is_short_ = is_short;
    ++rows_;
  }

  /// A header of another name would become a key, and so would a title.
  void report_header(RowSink& sink) const {
    auto suspect = std::ranges::find_if(top_, [](const Row& row) { return names_a_column(row.id); });
    if (names_a_column(last_.id)) suspect = top_.end();
    // A word alone may be a key's name, such as "root", so it takes a long list to doubt it.
    const bool stands_out = odd_rows_end_ > 0 && odd_rows_end_ <= top_.size() &&
                            rows_ - odd_rows_end_ >= (has_space(top_[odd_rows_end_ - 1].id) ? 3U : 10U);
    if (suspect == top_.end() && stands_out) suspect = top_.begin() + static_cast<std::ptrdiff_t>(odd_rows_end_ - 1);
    if (suspect == top_.end()) return;
    sink.problem(suspect->line, in_quotes(suspect->id) + " looks like a header or a title. If it is, give --id-column " +
                                    in_quotes(suspect->id) + "; if it is an id, add a first line that says 'id'");
  }

  void report_footer(RowSink& sink) const {
    constexpr std::array totals = {"total", "totals", "grandtotal", "sum", "summe", "gesamt"};
    const bool stands_out =
        rows_ > 2 && ((last_is_short_ && !any_short_before_last_) ||
                      (has_space(last_.id) && !any_space_before_last_ && rows_ > 10));
    const std::string key = column_key(last_.id.substr(0, last_.id.find(' ')));
    const bool is_total = std::ranges::find(totals, key) != totals.end() || column_key(last_.id) == "grandtotal";
    if (rows_ < 2 || last_.is_literal || !(stands_out || is_total)) return;
    sink.problem(last_.line, "the last row, " + in_quotes(last_.id) +
                                 ", looks like a footer, or as if the file were cut short. Remove it; or if that is an id, "
                                 "write it as =\"" + printable(last_.id.substr(0, limits::id_bytes)) + "\"");
  }

 private:
  static constexpr std::size_t most_top_lines = 5;

  static bool names_a_column(const std::string& text) {
    if (has_digit(text)) return false;
    const std::string key = column_key(text);
    const std::string words = " " + case_folded(text) + " ";
    return key.starts_with("serial") || key.starts_with("serien") || key.ends_with("serial") || key == "sn" || key == "ids" ||
           key == "uuid" || key == "name" || key == "identifier" || key == "deviceid" || key == "keyid" ||
           words.find(" id ") != std::string::npos || words.ends_with("_id ");
  }

  std::vector<Row> top_;
  Row last_{0, ""};
  std::size_t rows_ = 0;
  std::size_t odd_rows_end_ = 0;  // past the last id that does not look like a serial number
  bool last_is_short_ = false;
  bool any_short_before_last_ = false;
  bool any_space_before_last_ = false;
};

/// Reads up to the header. Data up there, as in a sheet that was sorted with its header, would be lost unseen.
void skip_title(CsvReader& reader, const Header& header, std::size_t id_cell, RowSink& sink) {
  std::vector<CsvRow> like_data;
  std::uint64_t skipped = 0;
  for (CsvRow row; reader.next(row) && row.line < header.row.line;) {
    if (width_of(row) == 0) like_data.clear();
    if (is_decoration(row) || row.text.starts_with("sep=")) continue;
    ++skipped;
    if (width_of(row) == width_of(header.row) && is_filled(row.cells[id_cell]) && !has_space(stripped(row.cells[id_cell])))
      like_data.push_back(row);
  }
  if (like_data.size() > 1 || (like_data.size() == 1 && has_digit(like_data[0].cells[id_cell]))) {
    sink.problem(like_data[0].line, std::format("it looks like a key's row, but stands above the header on line {}; move "
                                                "the header up, or part a title from it with a blank line",
                                                header.row.line));
  }
  if (skipped > 0)
    sink.note(std::format("Passed over {} above the header on line {}", counted(skipped, "row"), header.row.line));
}

void read_with_header(std::string_view text, const Header& header, const std::string& id_column, RowSink& sink) {
  const std::vector<std::string> names = names_in(header.row);
  const Columns columns(names, id_column);
  if (!columns.problem.empty()) {
    sink.problem(header.row.line, columns.problem);
    return;
  }
  CsvReader reader(text, header.delimiters, limits::manifest_row_bytes);
  skip_title(reader, header, columns.id.value_or(0), sink);
  if (!columns.ignored.empty()) sink.note("Columns that are not used: " + joined(columns.ignored, ", "));

  Margins margins;
  for (CsvRow cells; reader.next(cells);) {
    // Another column's text may start as a comment does.
    const bool is_a_row = columns.id != 0 && cells.cells.size() == names.size() && is_comment(cells.text);
    if ((is_decoration(cells) && !is_a_row) || !is_whole(cells, names.size(), sink)) continue;
    const auto cell = [&](std::optional<std::size_t> column) {
      return column && *column < cells.cells.size() ? sink.decoded(cells.cells[*column], cells.line) : "";
    };
    Row row{cells.line, "", cell(columns.set), cell(columns.recipient)};
    const std::string id = cell(columns.id);
    if (id == names[columns.id.value_or(0)]) {
      // Files that were joined repeat their header.
      if (names_in(cells) != names) sink.problem(row.line, "it is a second header, with other columns than the first");
      continue;
    }
    set_id(row, id);
    margins.add(row, cells.cells.size() < width_of(header.row));
    sink.add(row);
  }
  margins.report_footer(sink);
}

/// Throws if the text has columns, since one of them should have been the ids'.
void require_plain_list(std::string_view text, const std::optional<std::string>& id_column) {
  constexpr std::size_t most_names_shown = 20;
  CsvReader reader(text, usual_delimiters, limits::manifest_row_bytes);
  std::optional<CsvRow> widest;
  std::size_t seen = 0;
  std::size_t delimited = 0;
  for (CsvRow row; seen < 20 && reader.next(row);) {
    if (is_decoration(row)) continue;
    ++seen;
    const bool is_wide = width_of(row) > 1 && spreadsheet_damage(row.text).empty();
    if (row.cells.size() > 1) ++delimited;
    if (!widest || (is_wide && width_of(row) > width_of(*widest))) widest = row;
  }
  if (!widest) return;
  const bool has_columns = width_of(*widest) > 1 && 2 * delimited > seen && spreadsheet_damage(widest->text).empty();
  if (!id_column && !has_columns) return;
  std::vector<std::string> names = names_in(*widest);
  names.resize(std::min(width_of(*widest), most_names_shown));
  for (std::string& name : names) name = in_quotes(name);
  throw InputError(std::format("it has no column called {}. Line {} has {}; name the ids' column with --id-column, or add a header",
                               in_quotes(id_column.value_or("id")), widest->line, joined(names, ", ")));
}

void read_plain_list(std::string_view text, RowSink& sink) {
  CsvReader reader(text, usual_delimiters, limits::manifest_row_bytes);
  Margins margins;
  for (CsvRow cells; reader.next(cells);) {
    if (is_decoration(cells) || cells.text.starts_with("sep=")) continue;
    // Tabs before an id only indent it.
    if (cells.text.find_first_of(usual_delimiters) == std::string_view::npos)
      std::erase_if(cells.cells, std::not_fn(is_filled));
    if (!is_whole(cells, 1, sink)) continue;
    Row row{cells.line, ""};
    set_id(row, sink.decoded(cells.cells[0], cells.line));
    margins.add(row, false);
    sink.add(row);
  }
  margins.report_header(sink);
  margins.report_footer(sink);
}

}  // namespace

void read_table(std::string_view text, const std::optional<std::string>& id_column, RowSink& sink) {
  if (const std::optional<Header> header = find_header(text, id_column.value_or("id"))) {
    read_with_header(text, *header, id_column.value_or("id"), sink);
  } else {
    require_plain_list(text, id_column);
    read_plain_list(text, sink);
  }
}

}  // namespace hashgrove::manifest
