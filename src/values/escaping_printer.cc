#include "values/escaping_printer.h"

namespace wherry {

void EscapingPrinter::load(const Array& array) {
  const bool indexed =
      array->type->id() == arrow::Type::DICTIONARY && array->type->bit_width() == 32;
  if (!indexed) {
    indices_.reset();
    printer_.load(array);
    return;
  }
  if (!indices_ || indices_->dictionary != array->dictionary) {
    std::size_t ignored = 0;
    printer_.load(array->dictionary);
    entries_ = print_values(0, array->dictionary->length, ignored);
  }
  indices_ = array;
}

std::span<const Cell> EscapingPrinter::print_values(std::int64_t begin, std::int64_t end,
                                                    std::size_t& bytes) {
  const std::span<Cell> cells = printer_.print(begin, end);
  if (escape_) escape_(cells, printer_.extent(), escaped_);
  bytes += printer_.extent().size() + escaped_.size();
  return cells;
}

std::span<const Cell> EscapingPrinter::print(std::int64_t begin, std::int64_t end,
                                             std::size_t& bytes) {
  if (!indices_) return print_values(begin, end, bytes);
  cells_.resize(end - begin);
  if (indices_->MayHaveNulls()) std::ranges::fill(cells_, null_);
  const auto* const indices = indices_->GetValues<std::int32_t>(1);
  const Cell* const entries = entries_.data();
  Cell* const cells = cells_.data();
  std::size_t total = 0;
  for_each_valid(*indices_, begin, end, [&](std::int64_t row) {
    cells[row - begin] = entries[indices[row]];
    total += entries[indices[row]].size();
  });
  bytes += total;
  return cells_;
}

}  // namespace wherry
