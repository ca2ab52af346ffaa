#include <set>
#include <vector>

#include <arrow/array.h>
#include <arrow/chunked_array.h>

#include "harness.h"
#include "values/type_names.h"

namespace wherry::fuzz {
namespace {

/// The rows that would reach a target.
struct Table {
  Schema schema{};
  std::vector<Batch> batches{};

  [[nodiscard]] arrow::ChunkedArray column(std::size_t number) const {
    arrow::ArrayVector chunks;
    for (const Batch& batch : batches) chunks.push_back(arrow::MakeArray(batch.columns[number]));
    return arrow::ChunkedArray(std::move(chunks), schema[number].type.arrow);
  }
};

Batch without_bad_rows(const Batch& batch) {
  std::set<std::int64_t> bad;
  for (const Fault& fault : batch.faults) {
    require(fault.row >= 0 && fault.row < batch.rows, "a fault is in its batch");
    if (bad.insert(fault.row).second) std::ignore = batch.bad_row(fault);
  }
  std::vector<std::int32_t> good;
  for (std::int32_t row = 0; row < batch.rows; ++row) {
    if (!bad.contains(row)) good.push_back(row);
  }
  return bad.empty() ? batch : batch.take(good);
}

void validate(const Batch& batch, const Schema& schema) {
  require(batch.columns.size() == schema.size(), "a batch has all columns");
  for (std::size_t i = 0; i < schema.size(); ++i) {
    const auto array = arrow::MakeArray(batch.columns[i]);
    const arrow::Status status = array->ValidateFull();
    require(status.ok(), status.message());
    require(array->length() == batch.rows, "a column has all rows");
    require(array->type()->Equals(schema[i].type.arrow), "a column has the type it was said to");
  }
}

/// Lets a reader guess where its split starts, as that of a worker which is ahead does.
void read_ahead(Source& source, const Split& split) {
  try {
    succeeds([&] {
      for (const auto reader = source.open(split); reader->next();) continue;
    });
  } catch (const GuessBroken&) {
    return;  // It counts only if the true start gives it too.
  }
}

Table run_pass(Source& source, ReadPlan plan, const std::optional<ValueType>& type) {
  const Schema offered = source.schema();
  for (std::size_t column = 0; column < offered.size(); ++column)
    plan.columns.push_back({column, type});
  Table table{source.start(plan)};
  std::int64_t overrun = 0;
  while (auto split = source.next_split()) {
    if (!split->lead) read_ahead(source, *split);
    split->lead = split->lead.value_or(overrun);
    const auto reader = source.open(*split);
    while (const auto batch = reader->next()) {
      if (plan.survey) continue;
      validate(table.batches.emplace_back(without_bad_rows(*batch)), table.schema);
    }
    const SplitEnd end = reader->end();
    if (end.confirm) end.confirm();
    overrun = end.overrun;
  }
  source.finish();
  std::ignore = source.traits();
  return table;
}

Table read_source(Source& source, std::int64_t split_bytes, const std::optional<ValueType>& type) {
  try {
    if (!source.schema().empty()) return run_pass(source, {.split_bytes = split_bytes}, type);
    if (!source.traits().columns_guessed) return {};
  } catch (const GuessBroken& broken) {
    require(!broken.mend, "only a sink mends its own guess");
  }
  try {
    run_pass(source, {.split_bytes = split_bytes, .survey = true}, type);
    if (source.schema().empty()) return {};
    return run_pass(source, {.split_bytes = split_bytes}, type);
  } catch (const GuessBroken&) {
    require(false, "a survey settles every guess");
    throw;
  }
}

void require_same(const Table& one, const Table& other) {
  require(names_of(one.schema) == names_of(other.schema), "splits do not change the columns");
  const auto options = arrow::EqualOptions().nans_equal(true);
  for (std::size_t i = 0; i < one.schema.size(); ++i) {
    if (one.column(i).Equals(other.column(i), options)) continue;
    require(false, fmt::format("splits do not change a column:\n{}\n{}", one.column(i).ToString(),
                               other.column(i).ToString()));
  }
}

}  // namespace

void read_table(Case& given, const Format& format, std::string_view bytes, const Settings& settings,
                const std::string& part) {
  // A sample would take in all of so small a file, and no guess would ever break.
  const bool sample_types = !given.flag();
  const auto drip = given.pick<std::size_t>({0, 0, 0, 1, 7, 100});
  constexpr std::int64_t kMostSplits = 8;
  const std::int64_t small = 1 + given.byte() + (std::ssize(bytes) / kMostSplits);
  const auto type =
      type_named(given.pick({"", "", "", "", "", "", "", "", "text", "text", "json", "int64",
                             "float64", "decimal(9,2)", "date", "timestamp"}));

  const Control control;
  const auto read = [&](std::int64_t split_bytes) {
    std::optional<Table> table;
    succeeds([&] {
      Context context(control);
      const Options options(settings, format.in_options, "--in-", format.name);
      const auto source = format.read({.input = input_of(bytes, drip),
                                       .options = options,
                                       .context = context,
                                       .part = part,
                                       .sample_types = sample_types});
      table = read_source(*source, split_bytes, type);
    });
    return table;
  };
  const auto whole = read(std::ssize(bytes) + 1);
  const auto in_pieces = read(small);
  require(whole.has_value() == in_pieces.has_value(), "splits do not decide whether a read fails");
  if (whole && in_pieces) require_same(*whole, *in_pieces);
}

}  // namespace wherry::fuzz
