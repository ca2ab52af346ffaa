#include "values/json_shape.h"

#include <algorithm>

#include <arrow/type_traits.h>

#include "values/nested_types.h"
#include "values/parse_value.h"
#include "values/type_names.h"

namespace wherry {

namespace {

bool can_fill(const arrow::DataType& type) {
  if (!arrow::is_nested(type.id())) return can_parse(type);
  return !arrow::is_union(type.id()) && !arrow::is_list_view(type.id()) &&
         std::ranges::all_of(type.fields(), [](const auto& field) {
           return can_fill(*from_arrow(field->type()).arrow);
         });
}

}  // namespace

void JsonShape::add(JsonKind kind) {
  if (kind == kind_ || kind == JsonKind::null || given_up_) return;
  if (kind_ != JsonKind::null) return give_up();
  kind_ = kind;
  if (kind == JsonKind::array) children_.emplace_back();
}

void JsonShape::give_up() {
  given_up_ = true;
  keys_ = {};
  children_.clear();
}

std::size_t JsonShape::number_of(std::string_view key, std::size_t likely) {
  const std::size_t number = keys_.find(key, likely);
  if (number < keys_.size()) return number;
  if (number == most_fields_) {
    give_up();
  } else {
    keys_.add(key);
    children_.emplace_back();
  }
  return number;
}

void JsonShape::merge(const JsonShape& other) {
  other.given_up_ ? give_up() : add(other.kind_);
  numbers_.merge(other.numbers_);
  for (std::size_t i = 0; i < other.children_.size() && !given_up_; ++i) {
    const std::size_t own = kind_ == JsonKind::array ? 0 : number_of(other.keys_[i], i);
    if (!given_up_) children_[own].merge(other.children_[i]);
  }
}

ValueType JsonShape::type() const {
  ValueType json{arrow::utf8(), Logical::json};
  if (given_up_) return json;
  switch (kind_) {
    case JsonKind::null:
    case JsonKind::string: return {arrow::utf8()};
    case JsonKind::boolean: return {arrow::boolean()};
    case JsonKind::array: return {arrow::list(to_arrow(children_[0].type()))};
    case JsonKind::number: {
      ValueType number = numbers_.infer().type;
      return number.id() == arrow::Type::STRING ? json : number;
    }
    case JsonKind::object: break;
  }
  arrow::FieldVector fields;
  for (std::size_t i = 0; i < children_.size(); ++i)
    fields.push_back(arrow::field(keys_[i], to_arrow(children_[i].type())));
  return fields.empty() ? json : ValueType{arrow::struct_(fields)};
}

void apply_shape(Column& column, const JsonShape& shape, bool complete) {
  column.type = shape.type();
  column.guessed = !complete && !shape.given_up();
  column.shape = std::make_shared<JsonShape>(shape);
}

ArrowType json_parse_type(const ArrowType& type) {
  const ArrowType plain = rewrite_type(type, [](const ArrowType& part) {
    if (from_arrow(part).logical == Logical::json) return part;
    return arrow::is_list(part->id()) ? arrow::list(part->field(0)) : plain_type(part);
  });
  return can_fill(*plain) ? plain : nullptr;
}

}  // namespace wherry
