#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/bytes.h"

namespace wherry::excel {

inline constexpr std::uint32_t kMostRows = 1'048'576;
inline constexpr std::uint32_t kMostColumns = 16'384;

/// How a number is shown, which alone tells a date from a quantity.
enum class Shown : std::uint8_t { number, date, time, date_and_time, elapsed };

/// `code` is empty for one of the formats that are built in.
Shown shown_by(std::int64_t format_id, std::string_view code);

/// What a workbook says about its numbers.
struct Styles {
  [[nodiscard]] Shown of(std::size_t style) const {
    return style < shown.size() ? shown[style] : Shown::number;
  }

  std::vector<Shown> shown;
  bool from_1904 = false;
  bool missing = false;  ///< The workbook refers to styles that it lacks.
};

/// The days since 1970 that the serial number 0 stands for, in dates from March 1900 on.
constexpr std::int64_t epoch_days(bool from_1904) { return from_1904 ? -24'107 : -25'569; }

/// Some rows of a sheet, with each value as the text that wherry prints for it.
class SheetRows {
 public:
  enum class Kind : std::uint8_t { text, typed, error };

  struct Value {
    std::uint32_t column;  ///< From 0.
    Kind kind;
    std::string_view text;  ///< For a formula that has no result, an empty error.
  };

  struct Row {
    std::uint32_t number;  ///< From 1.
    bool all_null;         ///< It has no value, and yet is no gap: it is how we write NULLs.
    std::size_t first_value;
  };

  /// There is room for values that take up to `text_bytes` in all, and `kLongestNumber` each.
  SheetRows(const Styles& styles, std::size_t text_bytes) : styles_(&styles) {
    text_.room(text_bytes);
  }
  static constexpr std::size_t kLongestNumber = 32;

  void add_row(std::uint32_t number) { rows_.push_back({number, false, values_.size()}); }
  void mark_all_null() { rows_.back().all_null = true; }
  /// Refers to the text, which must last as long, and have `kSlack` behind it.
  void add_shared(std::uint32_t column, std::string_view text) {
    values_.push_back({column, Kind::text, text});
  }
  void add_copy(std::uint32_t column, Kind kind, std::string_view text);
  void add_number(std::uint32_t column, double number, std::size_t style);
  /// Returns false if the text is no number.
  bool add_number(std::uint32_t column, std::string_view written, std::size_t style);

  [[nodiscard]] std::span<const Row> rows() const { return rows_; }
  [[nodiscard]] std::span<const Value> values(const Row& row) const {
    const std::size_t end = &row == &rows_.back() ? values_.size() : (&row + 1)->first_value;
    return std::span(values_).subspan(row.first_value, end - row.first_value);
  }

 private:
  void add_written(std::uint32_t column, Kind kind, const char* end);

  const Styles* styles_;
  std::vector<Row> rows_;
  std::vector<Value> values_;
  Bytes text_;
};

}  // namespace wherry::excel
