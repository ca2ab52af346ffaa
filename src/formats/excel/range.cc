#include "formats/excel/range.h"

#include "core/text.h"

namespace wherry::excel {

std::optional<Reference> Reference::parse(std::string_view text) {
  constexpr std::size_t kLongest = 12;
  if (text.empty() || text.size() > kLongest) return std::nullopt;
  std::uint64_t column = 0;
  std::uint64_t row = 0;
  bool has_row = false;
  for (const char c : text) {
    if (is_digit(c)) {
      row = (row * 10) + (c - '0');
      has_row = true;
    } else if (is_letter(c) && !has_row) {
      column = (column * 26) + (to_lower(c) - 'a' + 1);
    } else if (c != '$') {
      return std::nullopt;
    }
  }
  if (column > kMostColumns || row > std::numeric_limits<std::int32_t>::max() ||
      (has_row && row == 0))
    return std::nullopt;
  Reference reference;
  if (column > 0) reference.column = column - 1;
  if (has_row) reference.row = row;
  return reference;
}

std::string column_letters(std::uint32_t column) {
  return (column < 26 ? "" : column_letters((column / 26) - 1)) +
         static_cast<char>('A' + (column % 26));
}

std::optional<Range> Range::parse(std::string_view text) {
  const std::size_t colon = text.find(':');
  const auto first = Reference::parse(text.substr(0, colon));
  const auto last =
      colon == std::string_view::npos ? Reference() : Reference::parse(text.substr(colon + 1));
  if (!first || !last) return std::nullopt;
  const Range all;
  const Range range{first->row.value_or(all.top), last->row.value_or(all.bottom),
                    first->column.value_or(all.left), last->column.value_or(all.right)};
  return range.top <= range.bottom && range.left <= range.right ? std::optional(range)
                                                                : std::nullopt;
}

}  // namespace wherry::excel
