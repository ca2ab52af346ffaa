#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/batch.h"
#include "core/bytes.h"
#include "core/column.h"
#include "core/zone.h"
#include "values/arrays.h"
#include "values/spelling.h"
#include "values/time_pattern.h"

namespace wherry {

class JsonPrinter;

/// Turns the values of any Arrow type into text. Every text format prints through this.
class ColumnPrinter {
 public:
  /// NULLs are printed as `null`, which has to outlive the printer.
  ColumnPrinter(const Zone& zone, Cell null = {}, std::shared_ptr<const TimePattern> pattern = {});
  ColumnPrinter(ColumnPrinter&&) noexcept;
  ~ColumnPrinter();

  /// Sets the array that the next calls print from.
  void load(const Array& array);

  /// The texts of rows `[begin, end)`. They hold until the next call, and the caller may swap them
  /// for others.
  std::span<Cell> print(std::int64_t begin, std::int64_t end);

  /// The one stretch of memory in which those texts lie, in their order; NULLs are elsewhere.
  [[nodiscard]] std::string_view extent() const { return extent_; }

 private:
  template <class Write>
  void print_rows(std::size_t total_bytes, Write write);
  template <class Value, class Write>
  void print_values(Write write);
  template <class Append>
  void print_unbounded(Append append);
  template <class Value, class ToMoment>
  void print_moments(ToMoment to_moment);
  template <class Wide>
  void print_decimals();
  void print_doubles();
  void print_text();
  void print_bytes();
  void print_numbers();
  void print_times();
  void print_intervals();

  const Zone& zone_;
  Cell null_;
  std::shared_ptr<const TimePattern> pattern_;

  Array array_;
  std::unique_ptr<JsonPrinter> json_;
  std::int64_t begin_ = 0;
  std::vector<Cell> cells_;
  Bytes storage_;
  std::string_view extent_;
};

/// Whether the printer gives nothing but digits, signs and the like for this type, and never "".
bool prints_as_token(const arrow::DataType& type);

}  // namespace wherry
