#include "core/column.h"

#include <arrow/array/data.h>
#include <arrow/extension/json.h>

namespace wherry {

std::vector<std::string> names_of(const Schema& schema) {
  std::vector<std::string> names;
  names.reserve(schema.size());
  for (const Column& column : schema) names.push_back(column.name);
  return names;
}

std::shared_ptr<arrow::Schema> to_arrow(const Schema& schema) {
  arrow::FieldVector fields;
  for (const Column& column : schema) {
    const ValueType& type = column.type;
    fields.push_back(arrow::field(
        column.name,
        type.logical == Logical::json ? arrow::extension::json(type.arrow) : type.arrow,
        column.nullable));
  }
  return arrow::schema(std::move(fields));
}

Schema from_arrow(const arrow::Schema& schema) {
  Schema columns;
  for (const auto& field : schema.fields()) {
    ValueType type{field->type()};
    if (const auto* json = dynamic_cast<arrow::extension::JsonExtensionType*>(type.arrow.get())) {
      type = {json->storage_type(), Logical::json};
    }
    columns.push_back({.name = field->name(), .type = type, .nullable = field->nullable()});
  }
  return columns;
}

std::shared_ptr<arrow::ArrayData> with_type(std::shared_ptr<arrow::ArrayData> array,
                                            const ArrowType& type) {
  if (array->type == type) return array;
  array = array->Copy();
  array->type = type;
  return array;
}

}  // namespace wherry
