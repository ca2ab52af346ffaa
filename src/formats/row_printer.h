#pragma once

#include <span>
#include <vector>

#include "core/batch.h"
#include "core/bytes.h"
#include "values/escaping_printer.h"

namespace wherry {

/// Makes the records of a format that is text, on one thread. It prints a few rows of each column
/// in turn, and leaves it to the format to put their cells together.
class RowPrinter {
 public:
  virtual ~RowPrinter() = default;

  /// As `Writer::screen`.
  virtual void screen(const Batch& /*batch*/, Faults& /*faults*/) {}
  virtual Bytes print(const Batch& batch);

 protected:
  /// For each column, the cells of the same rows.
  using Tile = std::span<const Cell* const>;

  void add_column(EscapingPrinter printer) { printers_.push_back(std::move(printer)); }
  /// The most that `join` writes for a row, apart from the cells that are not NULL.
  void set_punctuation_bytes(std::size_t bytes) { punctuation_bytes_ = bytes; }
  /// Writes the rows at `out`, and returns their end.
  virtual char* join(Tile tile, std::int64_t rows, char* out) = 0;

 private:
  std::vector<EscapingPrinter> printers_;
  std::size_t punctuation_bytes_ = 0;
  std::vector<const Cell*> tile_;
  std::size_t bytes_per_row_ = 0;  // In the last batch.
};

}  // namespace wherry
