#include "formats/typed_file.h"

#include <algorithm>

#include "core/names.h"

namespace wherry {

void TypedFileSource::set_schema(const arrow::Schema& schema) {
  columns_ = from_arrow(schema);
  auto names = names_of(columns_);
  notes_ = make_names_unique(names);
  for (std::size_t i = 0; i < names.size(); ++i) columns_[i].name = names[i];
}

SourceTraits TypedFileSource::traits() const {
  return {.total_bytes = input_->size().value_or(0), .notes = notes_};
}

Schema TypedFileSource::start(const ReadPlan& plan) {
  plan_ = plan;
  fields_.clear();
  Schema delivered;
  for (const ColumnRequest& request : plan.columns) {
    fields_.push_back(static_cast<int>(request.column));
    delivered.push_back(columns_[request.column]);
  }
  std::ranges::sort(fields_);
  fields_.erase(std::ranges::unique(fields_).begin(), fields_.end());
  std::vector<std::string> names;
  names.reserve(fields_.size());
  for (const int field : fields_) names.push_back(columns_[field].name);
  field_names_ = std::make_shared<std::vector<std::string>>(std::move(names));
  if (!plan.survey && !plan.may_repeat) input_->expect_last_pass();
  return delivered;
}

Batch TypedFileSource::make_batch(std::vector<Array> arrays, std::int64_t rows,
                                  std::int64_t first_position) const {
  Batch batch{.rows = rows};
  for (const ColumnRequest& request : plan_.columns) {
    const Column& column = columns_[request.column];
    const auto place = std::ranges::lower_bound(
        fields_, request.column, {}, [](int field) { return static_cast<std::size_t>(field); });
    Array array = arrays[place - fields_.begin()];
    if (column.type.logical == Logical::json) array = with_type(array, column.type.arrow);
    if (array->type->id() == arrow::Type::STRING) check_utf8(*array, column.name, batch.faults);
    batch.columns.push_back(std::move(array));
  }
  batch.origin = std::make_shared<JsonOrigin>(field_names_, std::move(arrays), first_position,
                                              context_.zone());
  return batch;
}

}  // namespace wherry
