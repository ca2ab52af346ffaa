#include "sql/staging.h"

#include <algorithm>

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>

#include "core/batch_writer.h"
#include "core/error.h"
#include "core/text.h"
#include "values/column_printer.h"

namespace wherry::sql {
namespace {

template <class Value>
Array numbers(std::int64_t rows, Value value_of) {
  Bytes bytes;
  auto* const values = bytes.reset_as<std::int64_t>(rows);
  for (std::int64_t row = 0; row < rows; ++row)
    values[row] = static_cast<std::int64_t>(value_of(row));
  return arrow::ArrayData::Make(arrow::int64(), rows, {nullptr, bytes.release()}, 0);
}

class StagingWriter final : public Writer {
 public:
  StagingWriter(std::unique_ptr<Writer> inner, const LoadPlan& plan, const Zone& zone)
      : inner_(std::move(inner)), plan_(plan), printer_(zone) {}

  void screen(const Batch& batch, Faults& faults) override {
    inner_->screen(batch, faults);
    if (plan_.changes) actions_of(batch, faults);
  }

  std::unique_ptr<Piece> write(const Batch& batch) override { return inner_->write(staged(batch)); }
  std::unique_ptr<Piece> flush() override { return inner_->flush(); }

  std::unique_ptr<Piece> write_rejected(const Batch& batch) override {
    return BatchWriter().write(as_spared(staged(batch), plan_));
  }

 private:
  std::vector<Action> actions_of(const Batch& batch, Faults& faults) {
    std::vector<Action> actions(batch.rows, Action::write);
    if (!plan_.changes) return actions;
    const Changes& changes = *plan_.changes;
    printer_.load(batch.columns[changes.op_column]);
    const auto cells = printer_.print(0, batch.rows);
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      if (const auto found = changes.actions.find(to_lower(trim(cells[row])));
          found != changes.actions.end()) {
        actions[row] = found->second;
        continue;
      }
      faults.push_back(
          {row, "",
           fmt::format("{} in column {} is no known operation; --op-values names them",
                       excerpt(cells[row]), excerpt(plan_.columns[changes.op_column].name))});
    }
    return actions;
  }

  Batch staged(const Batch& batch) {
    Faults screened_before;
    const auto actions = actions_of(batch, screened_before);
    const auto in_origin = [&](std::int64_t row) {
      return batch.origin_rows.empty() ? row : batch.origin_rows[row];
    };
    Batch all = batch;
    all.columns.push_back(numbers(
        batch.rows, [&](std::int64_t row) { return batch.first_sequence + in_origin(row); }));
    all.columns.push_back(numbers(
        batch.rows, [&](std::int64_t row) { return batch.origin->position(in_origin(row)); }));
    all.columns.push_back(numbers(batch.rows, [&](std::int64_t row) { return actions[row]; }));
    return all;
  }

  std::unique_ptr<Writer> inner_;
  const LoadPlan& plan_;
  ColumnPrinter printer_;
};

}  // namespace

Loading staging_for(const LoadPlan& plan, const Dialect& dialect, std::string name, bool numbered) {
  Loading staging{.table = {.name = std::move(name), .columns = {}},
                  .columns = plan.columns,
                  .created = !plan.existing};
  for (const TableColumn& target : plan.targets)
    staging.table.columns.push_back({.name = target.name,
                                     .declared_type = target.declared_type,
                                     .collation = target.collation});
  for (const char* const own : {kSequence, kPosition, kAction}) {
    const Column& column =
        staging.columns.emplace_back(Column{.name = own, .type = {arrow::int64()}});
    staging.table.columns.push_back({.name = own,
                                     .declared_type = dialect.column_type(column),
                                     .key = numbered && column.name == kSequence ? 1 : 0});
  }
  staging.table.row_identity = {dialect.quote(kSequence)};
  return staging;
}

std::unique_ptr<Writer> make_staging_writer(std::unique_ptr<Writer> inner, const LoadPlan& plan,
                                            const Zone& zone) {
  return std::make_unique<StagingWriter>(std::move(inner), plan, zone);
}

Batch as_spared(const Batch& staged, const LoadPlan& plan) {
  Batch spared{.rows = staged.rows, .columns = staged.columns};
  for (std::size_t i = 0; i < plan.columns.size(); ++i) {
    if (std::ranges::count(plan.key, i) == 0)
      spared.columns[i] =
          check(arrow::MakeArrayOfNull(plan.columns[i].type.arrow, staged.rows))->data();
  }
  spared.columns.back() = numbers(staged.rows, [](std::int64_t /*row*/) { return Action::spare; });
  return spared;
}

}  // namespace wherry::sql
