#include "formats/json/slot.h"

namespace wherry::json {
namespace {

Slot::Role role_for(const ValueType& type) {
  if (type.id() == arrow::Type::STRUCT) return Slot::Role::object;
  if (type.id() == arrow::Type::LIST || type.id() == arrow::Type::MAP) return Slot::Role::array;
  return type.logical == Logical::json ? Slot::Role::json : Slot::Role::scalar;
}

Slot childless(const ValueType& type, const std::string& column, const Zone& zone) {
  // JSON text has been checked by the time it gets to the parser.
  return {.role = role_for(type),
          .rule = {column, {{type.arrow}, &zone, {.mark = DecimalMark::point}}}};
}

}  // namespace

Slot Slot::guessed(const JsonShape& shape, const std::string& column, const Zone& zone) {
  Slot slot = childless(shape.type(), column, zone);
  if (slot.role == Role::json) {
    // Only `{}` has been seen, and a key would make it a struct.
    if (shape.kind() == JsonKind::object && !shape.given_up()) slot.guess = JsonKind::object;
    return slot;
  }
  slot.guess = shape.kind() == JsonKind::null ? JsonKind::string : shape.kind();
  if (shape.kind() == JsonKind::number)
    slot.rule.inferred_from = std::make_shared<Evidence>(shape.numbers());
  slot.keys = shape.keys();
  for (const JsonShape& child : shape.children())
    slot.children.push_back(guessed(child, column, zone));
  return slot;
}

Slot Slot::demanded(const ValueType& type, const std::string& pattern, const std::string& column,
                    const Zone& zone) {
  Slot slot = childless(type, column, zone);
  if (!pattern.empty()) slot.rule.grammar.pattern = std::make_shared<TimePattern>(pattern);
  for (const auto& field : type.arrow->fields()) {
    slot.keys.add(field->name());
    slot.children.push_back(demanded(from_arrow(field->type()), "", column, zone));
  }
  return slot;
}

std::size_t Slot::count() const {
  std::size_t slots = 1;
  for (const Slot& child : children) slots += child.count();
  return slots;
}

}  // namespace wherry::json
