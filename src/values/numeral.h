#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include <arrow/util/decimal.h>

namespace wherry {

/// A number as it was written, with every digit: `digits` times ten to the `exponent`.
struct Numeral {
  static constexpr int kMostDigits = 80;

  enum class Special : std::uint8_t { none, infinity, nan };

  /// Reads the whole text, given the decimal mark. Thousands may be grouped by the other one of
  /// `.` and `,`, by a space or by an apostrophe.
  static std::optional<Numeral> scan(std::string_view text, char mark);

  [[nodiscard]] std::string_view significant() const {
    return {digits.data(), static_cast<std::size_t>(count)};
  }
  [[nodiscard]] int integer_digits() const {
    return count == 0 ? 0 : std::max(0, count + exponent);
  }

  /// The number times ten to the `scale`, if that is whole and has at most `precision` digits.
  [[nodiscard]] std::optional<arrow::Decimal256> scaled(int precision, int scale) const;
  [[nodiscard]] bool fits_int64() const;

  /// The nearest float, if the numeral is that float: its shortest form, or with `any_length` also
  /// a longer one in which every digit is right.
  template <class Float>
  [[nodiscard]] std::optional<Float> to_float(bool any_length) const;

  std::array<char, kMostDigits> digits{};  ///< Without zeros at either end.
  int count = 0;
  int exponent = 0;
  int written_scale = 0;  ///< Decimal places, with the zeros at the end.
  Special special = Special::none;
  bool negative = false;
  bool has_fraction = false;
  bool has_exponent = false;
  bool padded_fraction = false;  ///< `19.90`, which no float prints.
  bool code_like = false;  ///< `007`, `+44`, `12E3`, `5.`: as a number it would lose its form.
  char grouped_by = 0;     ///< A non-breaking space counts as an apostrophe.
};

}  // namespace wherry
