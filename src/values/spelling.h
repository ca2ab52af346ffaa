#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace wherry {

enum class DecimalMark : std::uint8_t { unknown, point, comma };
enum class DateOrder : std::uint8_t { unknown, day_first, month_first };

/// The conventions that a column of text follows. Where one is unknown, a value that depends on it
/// cannot be read.
struct Spelling {
  DecimalMark mark = DecimalMark::unknown;
  DateOrder order = DateOrder::unknown;
  bool iso_too = false;    ///< Real dates come among the texts that a pattern is for.
  bool hex_bytes = false;  ///< `0x00FF` stands for two bytes.

  bool operator==(const Spelling&) const = default;
};

/// A value in a run of text values. It is NULL if it points nowhere. Whoever makes cells keeps
/// `kSlack` readable bytes behind each.
using Cell = std::string_view;

constexpr bool is_null(Cell cell) { return cell.data() == nullptr; }

}  // namespace wherry
