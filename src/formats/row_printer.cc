#include "formats/row_printer.h"

namespace wherry {

Bytes RowPrinter::print(const Batch& batch) {
  // Few enough cells that they and their texts stay in the cache until the rows are put together.
  constexpr std::int64_t kCellsAtOnce = 2048;
  constexpr std::int64_t kFewestRows = 64;
  const std::int64_t step = std::max(kFewestRows, kCellsAtOnce / std::ssize(printers_));
  for (std::size_t i = 0; i < printers_.size(); ++i) printers_[i].load(batch.columns[i]);

  Bytes text;
  for (std::int64_t row = 0; row < batch.rows; row += step) {
    const std::int64_t end = std::min(row + step, batch.rows);
    std::size_t longest = (end - row) * punctuation_bytes_;
    tile_.clear();
    for (EscapingPrinter& printer : printers_)
      tile_.push_back(printer.print(row, end, longest).data());
    const std::size_t expected = (bytes_per_row_ * (batch.rows - end) * 33 / 32) + longest;
    text.end_at(join(tile_, end - row, text.room(row == 0 ? expected : longest)));
  }
  bytes_per_row_ = (text.size() / batch.rows) + 1;
  return text;
}

}  // namespace wherry
