#pragma once

#include <functional>
#include <span>
#include <vector>

#include "values/column_printer.h"

namespace wherry {

/// Prints a column as a text format has to write it. The values of a dictionary are printed and
/// escaped once, however many rows and batches use them.
class EscapingPrinter {
 public:
  /// Swaps cells for others that it keeps in `storage`. `extent` is as `ColumnPrinter` gives it.
  using Escape =
      std::function<void(std::span<Cell> cells, std::string_view extent, Bytes& storage)>;

  /// `escape` may be empty.
  EscapingPrinter(const Zone& zone, Cell null, Escape escape)
      : printer_(zone, null), null_(null), escape_(std::move(escape)) {}

  void load(const Array& array);
  /// The texts of rows `[begin, end)`, until the next call. Adds to `bytes` at least the size of
  /// those that are not NULL.
  std::span<const Cell> print(std::int64_t begin, std::int64_t end, std::size_t& bytes);

 private:
  std::span<const Cell> print_values(std::int64_t begin, std::int64_t end, std::size_t& bytes);

  ColumnPrinter printer_;
  Cell null_;
  Escape escape_;
  Bytes escaped_;

  Array indices_;  // Set if the loaded array is printed through its dictionary.
  std::span<const Cell> entries_;
  std::vector<Cell> cells_;
};

}  // namespace wherry
