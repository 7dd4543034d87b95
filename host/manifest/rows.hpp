// What the readers of a manifest's formats have in common.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hashgrove::manifest {

/// Its fields are UTF-8, and stripped. An empty one was not given.
struct Row {
  std::uint64_t line;
  std::string id;
  std::string set{};
  std::string recipient{};
  bool is_literal = false;  // the id is marked as text, so it is not what a spreadsheet made of a number
};

/// Takes what a reader finds.
class RowSink {
 public:
  RowSink() = default;
  RowSink(const RowSink&) = delete;
  RowSink& operator=(const RowSink&) = delete;
  virtual ~RowSink() = default;

  virtual void add(const Row& row) = 0;
  /// Sentences without a full stop. Both this and add() throw once there are too many problems.
  virtual void problem(std::uint64_t line, const std::string& what) = 0;
  virtual void note(const std::string& what) = 0;
  /// Text of that line in UTF-8, and stripped. Only what is used is decoded, so other columns may hold any
  /// bytes.
  virtual std::string decoded(std::string_view saved, std::uint64_t line) = 0;
};

/// What the user has said of the columns, in the user's spelling.
struct ColumnChoice {
  std::optional<std::string> id;
  std::vector<std::string> ignored;

  [[nodiscard]] std::string id_name() const { return id.value_or("id"); }
};

/// Where the fields are among named columns.
struct Columns {
  Columns(const std::vector<std::string>& names, const ColumnChoice& choice);

  std::optional<std::size_t> id;
  std::optional<std::size_t> set;
  std::optional<std::size_t> recipient;
  std::string problem;               // if two columns are for one field, or one may be meant for a field
  std::vector<std::string> ignored;  // in quotes
};

/// Equal for names that differ only in case, spaces and punctuation.
std::string column_key(std::string_view name);

/// Whether the text starts with a line that is a remark, or a fence of Markdown.
bool is_comment(std::string_view text);

/// `="007"` is how a file tells a spreadsheet to keep text as it is. Returns whether the cell is of that
/// form.
bool set_literal_id(Row& row, std::string_view cell);

/// The text with each run of digits as one 9.
std::string digit_pattern(std::string_view text);

/// What an id looks like, if a spreadsheet seems to have made it of another, and otherwise an empty string.
std::string spreadsheet_damage(std::string_view id);

/// CSV with a header, or a plain list.
void read_table(std::string_view text, const ColumnChoice& choice, RowSink& sink);

bool looks_like_json(std::string_view text);
void read_json_lines(std::string_view text, const ColumnChoice& choice, RowSink& sink);

}  // namespace hashgrove::manifest
