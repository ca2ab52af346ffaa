#include "formats/excel/sheet_cells.h"

#include <algorithm>

#include <simdutf.h>

#include "core/limits.h"
#include "core/text.h"
#include "values/json_printer.h"

namespace wherry::excel {
namespace {

using Row = SheetRows::Row;
using Value = SheetRows::Value;
using Kind = SheetRows::Kind;

struct RowsOrigin final : Origin {
  RowsOrigin(std::shared_ptr<const SheetRows> of, const SheetRules& by)
      : all(std::move(of)), rules(by) {}

  [[nodiscard]] std::int64_t position(std::int64_t row) const override { return rows[row]->number; }

  [[nodiscard]] std::string record(std::int64_t row) const override {
    Bytes out("{");
    for (const Value& value : all->values(*rows[row])) {
      if (!rules.table.data.has_column(value.column)) continue;
      if (out.size() > 1) out.append(',');
      append_json_string(rules.names[value.column - rules.table.data.left], out);
      out.append(':');
      append_json_string(value.text, out);
    }
    out.append('}');
    return std::string(out.view());
  }

  std::shared_ptr<const SheetRows> all;
  std::shared_ptr<const Workbook> workbook;  // It has the shared strings.
  const SheetRules& rules;
  std::vector<const Row*> rows;
};

class SheetCells final : public CellReader {
 public:
  SheetCells(const Stretch& stretch, std::shared_ptr<const Workbook> workbook,
             const SheetRules& rules, const ReadPlan& plan,
             std::function<void(const Findings&)> confirm)
      : all_(std::make_shared<SheetRows>(stretch.rows())),
        workbook_(std::move(workbook)),
        rest_(all_->rows()),
        bytes_(stretch.bytes),
        rules_(rules),
        plan_(plan),
        confirm_(std::move(confirm)) {}

  bool advance(Batch& batch) override {
    const auto origin = std::make_shared<RowsOrigin>(all_, rules_);
    origin->workbook = workbook_;
    take_rows(origin->rows);
    rows_ = std::ssize(origin->rows);
    if (rows_ == 0) return false;
    batch = {.rows = rows_, .origin = origin, .source_bytes = std::exchange(bytes_, 0)};
    cells_.assign(rows_ * rules_.names.size(), Cell());
    typed_.assign(rules_.names.size(), 0);
    for (std::int64_t row = 0; row < rows_; ++row) {
      for (const Value& value : all_->values(*origin->rows[row]))
        place(value, row, *origin->rows[row], batch.faults);
    }
    return true;
  }

  std::span<const Cell> cells(std::size_t column, std::int64_t begin, std::int64_t end,
                              Faults& /*faults*/) override {
    return std::span(cells_).subspan((column * rows_) + begin, end - begin);
  }

  [[nodiscard]] bool has_typed_cells(std::size_t column) const override {
    return typed_[column] != 0;
  }

  SplitEnd end() override {
    return {.confirm = [confirm = confirm_, findings = findings_] { confirm(findings); }};
  }

 private:
  /// Neither a wide table nor a long text that many cells share may make a batch large.
  void take_rows(std::vector<const Row*>& rows) {
    constexpr std::int64_t kBatchBytes = 4 * kMiB;
    const Table& table = rules_.table;
    for (std::int64_t bytes = 0; !rest_.empty() && bytes < kBatchBytes; rest_ = rest_.subspan(1)) {
      const Row& row = rest_.front();
      if (!table.data.has_row(row.number)) continue;
      bool filled = row.all_null;
      std::int64_t own_bytes = 0;
      for (const Value& value : all_->values(row)) {
        filled |= table.bounds.has_column(value.column);
        own_bytes += std::ssize(value.text);
      }
      if (own_bytes > limit::kRecordBytes) {
        throw BrokenInput(row.number, fmt::format("the row is longer than the limit of {} MiB",
                                                  limit::kRecordBytes / kMiB));
      }
      if (!filled) continue;
      bytes += own_bytes + static_cast<std::int64_t>(rules_.names.size() * sizeof(Cell));
      rows.push_back(&row);
      ++findings_.rows;
      findings_.last_row = row.number;
    }
  }

  void place(const Value& value, std::int64_t place, const Row& row, Faults& faults) {
    const Table& table = rules_.table;
    if (!table.data.has_column(value.column)) {
      if (!table.bounds.has_column(value.column) || trim_white_space(value.text).empty()) return;
      if (!plan_.survey && plan_.wants_late_columns) throw GuessBroken();
      return findings_.used.take_in(value.column);
    }
    const std::size_t column = value.column - table.data.left;
    if (std::ranges::count(rules_.null_texts, value.text) > 0) return;
    if (value.kind == Kind::error && !keeps_error(value, row, place, faults)) return;
    if (value.kind != Kind::typed &&
        !simdutf::validate_utf8(value.text.data(), value.text.size())) {
      faults.push_back(
          {place, rules_.names[column], fmt::format("{} is not valid text", excerpt(value.text))});
      return;
    }
    cells_[(column * rows_) + place] = value.text;
    typed_[column] |= static_cast<int>(value.kind == Kind::typed);
  }

  bool keeps_error(const Value& value, const Row& row, std::int64_t place, Faults& faults) {
    using enum SheetRules::Errors;
    if (rules_.errors == reject) {
      faults.push_back({place, rules_.names[value.column - rules_.table.data.left],
                        value.text.empty()
                            ? "the cell's formula has no result"
                            : fmt::format("the cell holds the error {}", excerpt(value.text))});
    } else if (value.text.empty()) {
      ++findings_.formulas;
    } else if (rules_.errors == text) {
      return true;
    } else if (findings_.errors++ == 0) {
      findings_.first_error = fmt::format("{} in {}{}", printable(value.text),
                                          column_letters(value.column), row.number);
    }
    return false;
  }

  std::shared_ptr<const SheetRows> all_;
  std::shared_ptr<const Workbook> workbook_;
  std::span<const Row> rest_;
  std::int64_t bytes_;
  const SheetRules& rules_;
  const ReadPlan& plan_;
  std::function<void(const Findings&)> confirm_;
  Findings findings_;

  std::int64_t rows_ = 0;
  std::vector<Cell> cells_;
  std::vector<std::uint8_t> typed_;
};

}  // namespace

void Findings::merge(const Findings& other) {
  rows += other.rows;
  last_row = std::max(last_row, other.last_row);
  if (errors == 0) first_error = other.first_error;
  errors += other.errors;
  formulas += other.formulas;
  used.left = std::min(used.left, other.used.left);
  used.right = std::max(used.right, other.used.right);
}

std::unique_ptr<CellReader> read_cells(const Stretch& stretch,
                                       std::shared_ptr<const Workbook> workbook,
                                       const SheetRules& rules, const ReadPlan& plan,
                                       std::function<void(const Findings&)> confirm) {
  return std::make_unique<SheetCells>(stretch, std::move(workbook), rules, plan,
                                      std::move(confirm));
}

}  // namespace wherry::excel
