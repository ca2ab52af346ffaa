#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "formats/excel/sheet_rows.h"

namespace wherry::excel {

/// A cell such as `B3`, or just its column or its row.
struct Reference {
  static std::optional<Reference> parse(std::string_view text);

  std::optional<std::uint32_t> column;  ///< From 0.
  std::optional<std::uint32_t> row;     ///< From 1.
};

std::string column_letters(std::uint32_t column);

/// A rectangle of cells, with its edges.
struct Range {
  /// `B3:F100`, `B3:F`, `B:F`, `3:100`, or `B3` for all from there on.
  static std::optional<Range> parse(std::string_view text);

  [[nodiscard]] bool has_row(std::uint32_t row) const { return row >= top && row <= bottom; }
  [[nodiscard]] bool has_column(std::uint32_t column) const {
    return column >= left && column <= right;
  }
  [[nodiscard]] std::size_t width() const { return left > right ? 0 : right - left + 1; }
  void take_in(std::uint32_t column) {
    left = std::min(left, column);
    right = std::max(right, column);
  }
  bool operator==(const Range&) const = default;

  std::uint32_t top = 1;
  std::uint32_t bottom = std::numeric_limits<std::uint32_t>::max();
  std::uint32_t left = 0;
  std::uint32_t right = kMostColumns - 1;
};

}  // namespace wherry::excel
