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

ArrowType to_arrow(const ValueType& type) {
  return type.logical == Logical::json ? arrow::extension::json(type.arrow) : type.arrow;
}

ValueType from_arrow(const ArrowType& type) {
  const auto* json = dynamic_cast<const arrow::extension::JsonExtensionType*>(type.get());
  return json != nullptr ? ValueType{json->storage_type(), Logical::json} : ValueType{type};
}

std::shared_ptr<arrow::Schema> to_arrow(const Schema& schema) {
  arrow::FieldVector fields;
  for (const Column& column : schema)
    fields.push_back(arrow::field(column.name, to_arrow(column.type), column.nullable));
  return arrow::schema(std::move(fields));
}

Schema from_arrow(const arrow::Schema& schema) {
  Schema columns;
  for (const auto& field : schema.fields()) {
    columns.push_back(
        {.name = field->name(), .type = from_arrow(field->type()), .nullable = field->nullable()});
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
