#include "values/table_shape.h"

#include <algorithm>
#include <map>

#include "core/bytes.h"
#include "core/text.h"
#include "values/moment_text.h"
#include "values/numeral.h"

namespace wherry {
namespace {

constexpr std::size_t kMostTitleRows = 30;

enum class Kind : std::uint8_t { blank, text, number, moment };

Kind kind_of(std::string_view cell) {
  if (cell.empty()) return Kind::blank;
  if (is_digit(cell.back()) && (Numeral::scan(cell, '.') || Numeral::scan(cell, ','))) {
    return Kind::number;
  }
  const bool moment =
      scan_moment(cell, DateOrder::day_first) || scan_moment(cell, DateOrder::month_first);
  return moment ? Kind::moment : Kind::text;
}

/// The kind that all filled cells of a column share; text if they differ.
Kind kind_of_column(std::span<const SampleRow> rows, std::size_t column) {
  constexpr std::size_t kEnoughRows = 20;
  Kind shared = Kind::blank;
  for (const SampleRow& row : rows.first(std::min(rows.size(), kEnoughRows))) {
    const Kind kind = column < row.size() ? kind_of(row[column]) : Kind::blank;
    if (kind == Kind::blank) continue;
    if (kind == Kind::text || (shared != Kind::blank && kind != shared)) return Kind::text;
    shared = kind;
  }
  return shared;
}

bool is_typed(Kind kind) { return kind == Kind::number || kind == Kind::moment; }

std::size_t filled(const SampleRow& row) {
  return row.size() - std::ranges::count(row, std::string());
}

bool heads_typed_values(std::span<const SampleRow> rows) {
  for (std::size_t column = 0; column < rows[0].size(); ++column) {
    if (kind_of(rows[0][column]) == Kind::text &&
        is_typed(kind_of_column(rows.subspan(1), column))) {
      return true;
    }
  }
  return false;
}

/// The first row, less the columns at either end in which no row has anything: a title may lie
/// there.
SampleRow without_unused_columns(std::span<const SampleRow> rows) {
  const auto unused = [&](std::size_t column) {
    return std::ranges::all_of(
        rows, [&](const SampleRow& row) { return column >= row.size() || row[column].empty(); });
  };
  std::size_t begin = 0;
  std::size_t end = rows[0].size();
  while (begin < end && unused(begin)) ++begin;
  while (begin < end && unused(end - 1)) --end;
  return {rows[0].begin() + begin, rows[0].begin() + end};
}

/// Whether most rows from the first on are as wide as it is, give or take a trailing separator.
bool sets_the_width(std::span<const SampleRow> rows) {
  const std::size_t width = rows[0].size();
  std::ptrdiff_t balance = 0;
  for (const SampleRow& row : rows.subspan(1)) {
    const bool fits = row.size() == width || (row.size() == width + 1 && row.back().empty());
    if (!row.empty()) balance += fits ? 1 : -1;
  }
  return balance > 0;
}

}  // namespace

bool looks_like_value(std::string_view text) { return is_typed(kind_of(text)); }

bool looks_like_names(const SampleRow& row) {
  const auto first = std::ranges::find_if(row, [](const auto& cell) { return !cell.empty(); });
  return filled(row) >= 2 && 2 * filled(row) > row.size() && kind_of(*first) == Kind::text;
}

std::size_t find_header_row(std::span<const SampleRow> rows) {
  const auto top = static_cast<std::size_t>(
      std::ranges::find_if(rows, [](const SampleRow& row) { return filled(row) > 0; }) -
      rows.begin());
  if (top == rows.size()) return 0;
  std::size_t fullest_above = filled(rows[top]);
  bool same_width_above = false;
  for (std::size_t i = top + 1; i < std::min(rows.size(), top + kMostTitleRows); ++i) {
    const SampleRow& row = rows[i];
    const auto table = rows.subspan(i);
    const bool gap = filled(rows[i - 1]) == 0;
    // A title may have a line under it, such as a label and a date, that is as full as the header.
    const bool fuller =
        fullest_above < filled(row) || (fullest_above == filled(row) && gap &&
                                        filled(rows[top]) == 1 && heads_typed_values(table));
    const bool is_such_a_line =
        table.size() > 1 && filled(table[1]) == 0 && std::ranges::any_of(row, looks_like_value);
    if (fuller && !is_such_a_line && looks_like_names(without_unused_columns(table)) &&
        sets_the_width(table)) {
      const bool sparse = fullest_above == 1 || 2 * fullest_above <= filled(row);
      const bool padded = fullest_above == 1 && rows[top].size() == row.size() && filled(row) > 2 &&
                          !rows[top][0].empty();
      // A row of data that is much like those above it shows that the table has already begun.
      if (same_width_above) break;
      const auto above = rows.subspan(top, i - top);
      const auto title_rows =
          std::ranges::count_if(above, [](const SampleRow& each) { return filled(each) > 0; });
      const bool another_table =
          filled(rows[top]) > 1 && !above[0][0].ends_with(':') && heads_typed_values(above);
      const bool typed = heads_typed_values(table);
      const bool short_title = title_rows == 1 || 2 * title_rows < std::ssize(table);
      if (!another_table && (typed ? gap || padded || sparse : (gap || padded) && short_title))
        return i;
      break;
    }
    same_width_above |= row.size() == rows[top].size() && filled(row) > 1 &&
                        filled(rows[top]) == rows[top].size() && sets_the_width(rows.subspan(top));
    fullest_above = std::max(fullest_above, filled(row));
  }
  return top;
}

bool starts_with_data(std::span<const SampleRow> rows) {
  if (rows.size() < 2) return false;
  bool data = false;
  for (std::size_t column = 0; column < rows[0].size(); ++column) {
    const Kind below = kind_of_column(rows.subspan(1), column);
    const std::string& cell = rows[0][column];
    if (!is_typed(below) || cell.empty()) continue;
    if (kind_of(cell) != below) return false;
    const std::int64_t number = to_integer(cell).value_or(-1);
    const bool year = number >= 1900 && number <= 2100;
    const bool numbered = std::cmp_equal(number, column) && rows[0][0] == "0";
    const bool numbered_after_index = std::cmp_equal(number + 1, column) && rows[0][0].empty();
    data |= !year && !numbered && !numbered_after_index;
  }
  return data;
}

}  // namespace wherry
