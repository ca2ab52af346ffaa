#include "engine/row_sets.h"

#include <algorithm>

#include "values/column_printer.h"

namespace wherry {

Sifted sift(Batch& batch, std::optional<std::int64_t> limit) {
  const std::int64_t most = limit.value_or(batch.rows);
  if (batch.faults.empty() && batch.rows <= most) return {.good_count = batch.rows};
  std::ranges::stable_sort(batch.faults, {}, &Fault::row);
  Sifted sifted;
  auto fault = batch.faults.begin();
  for (std::int32_t row = 0; row < batch.rows && std::ssize(sifted.good) < most; ++row) {
    if (fault == batch.faults.end() || fault->row != row) {
      sifted.good.push_back(row);
      continue;
    }
    sifted.bad_rows.push_back(row);
    sifted.bad.push_back(batch.bad_row(*fault));
    while (fault != batch.faults.end() && fault->row == row) ++fault;
  }
  sifted.good_count = std::ssize(sifted.good);
  return sifted;
}

std::vector<Batch> partition_by_key(const Batch& batch, std::span<const Demand> columns, int parts,
                                    const Zone& zone) {
  std::vector<std::size_t> hashes(batch.rows);
  ColumnPrinter printer(zone);
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (!columns[column].key) continue;
    printer.load(batch.columns[column]);
    const auto cells = printer.print(0, batch.rows);
    for (std::size_t row = 0; row < cells.size(); ++row)
      hashes[row] = (hashes[row] * 31) + std::hash<Cell>()(cells[row]);
  }
  std::vector<std::vector<std::int32_t>> rows(parts);
  for (std::int32_t row = 0; row < batch.rows; ++row) rows[hashes[row] % parts].push_back(row);
  std::vector<Batch> batches;
  batches.reserve(parts);
  for (const auto& part : rows) batches.push_back(batch.take(part));
  return batches;
}

}  // namespace wherry
