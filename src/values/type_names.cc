#include "values/type_names.h"

#include <algorithm>

#include <arrow/extension/uuid.h>
#include <arrow/extension_type.h>
#include <arrow/type_traits.h>

#include "core/error.h"
#include "core/text.h"
#include "values/calendar.h"
#include "values/time_pattern.h"

namespace wherry {
namespace {

using arrow::TimeUnit;
using arrow::Type;

struct NamedType {
  std::string name;
  ValueType type;
};

/// The first name of a type is the one that is shown.
const std::vector<NamedType>& simple_types() {
  static const std::vector<NamedType> kTypes = [] {
    std::vector<NamedType> types;
    const auto add = [&](const ValueType& type, std::initializer_list<const char*> names) {
      for (const char* name : names) types.push_back({name, type});
    };
    add({arrow::utf8()}, {"text", "string", "varchar"});
    add({arrow::utf8(), Logical::json}, {"json"});
    add({arrow::boolean()}, {"boolean", "bool"});
    add({arrow::int64()}, {"int64", "integer", "int", "bigint"});
    add({arrow::int16()}, {"int16", "smallint"});
    add({arrow::float64()}, {"double", "float64", "float"});
    add({arrow::float32()}, {"float32", "real"});
    add({arrow::float16()}, {"float16"});
    add({arrow::date32()}, {"date"});
    add({arrow::binary()}, {"binary", "bytes", "blob"});
    add({arrow::extension::uuid()}, {"uuid"});
    for (const auto& type : {arrow::int8(), arrow::int32(), arrow::uint8(), arrow::uint16(),
                             arrow::uint32(), arrow::uint64()}) {
      types.push_back({type->name(), {type}});
    }
    return types;
  }();
  return kTypes;
}

std::optional<ValueType> timed_type(std::string_view name, std::int64_t places) {
  if (places < 0 || places > 9) return std::nullopt;
  const auto unit = static_cast<TimeUnit::type>((places + 2) / 3);
  if (name == "timestamp" || name == "datetime") return ValueType{arrow::timestamp(unit)};
  if (name == "timestamptz") return ValueType{arrow::timestamp(unit, "UTC")};
  if (name == "duration") return ValueType{arrow::duration(unit)};
  if (name != "time") return std::nullopt;
  return ValueType{unit < TimeUnit::MICRO ? arrow::time32(unit) : arrow::time64(unit)};
}

std::string with_unit(std::string_view name, TimeUnit::type unit) {
  if (unit == TimeUnit::MICRO) return std::string(name);
  return fmt::format("{}({})", name, fraction_digits(unit));
}

std::string nested_name(const arrow::DataType& type) {
  if (const auto* map = dynamic_cast<const arrow::MapType*>(&type)) {
    return fmt::format("map<{}, {}>", type_name({map->key_type()}), type_name({map->item_type()}));
  }
  if (const auto* list = dynamic_cast<const arrow::BaseListType*>(&type)) {
    return fmt::format("list<{}>", type_name(from_arrow(list->value_type())));
  }
  std::vector<std::string> fields;
  for (const auto& field : type.fields()) {
    fields.push_back(fmt::format("{}: {}", field->name(), type_name(from_arrow(field->type()))));
  }
  return fmt::format("{}<{}>", type.name(), fmt::join(fields, ", "));
}

}  // namespace

ArrowType decimal_type(int precision, int scale) {
  if (precision <= arrow::Decimal64Type::kMaxPrecision) return arrow::decimal64(precision, scale);
  return arrow::smallest_decimal(precision, scale);
}

bool is_uuid(const arrow::DataType& type) {
  return type.id() == Type::EXTENSION &&
         dynamic_cast<const arrow::extension::UuidType*>(&type) != nullptr;
}

const arrow::DataType& storage_of(const arrow::DataType& type) {
  if (type.id() != Type::EXTENSION) return type;
  return *static_cast<const arrow::ExtensionType&>(type).storage_type();
}

ArrowType plain_type(const ArrowType& type) {
  switch (type->id()) {
    case Type::LARGE_STRING:
    case Type::STRING_VIEW: return arrow::utf8();
    case Type::LARGE_BINARY:
    case Type::BINARY_VIEW: return arrow::binary();
    case Type::DICTIONARY:
      return plain_type(static_cast<const arrow::DictionaryType&>(*type).value_type());
    case Type::RUN_END_ENCODED: return plain_type(type->field(1)->type());
    case Type::EXTENSION:
      if (is_uuid(*type)) return type;
      return plain_type(static_cast<const arrow::ExtensionType&>(*type).storage_type());
    default: return type;
  }
}

std::optional<ValueType> type_named(std::string_view name) {
  const std::size_t open = std::min(name.find('('), name.size());
  const std::string word = to_lower(trim(name.substr(0, open)));
  if (open == name.size()) {
    const auto simple = std::ranges::find(simple_types(), word, &NamedType::name);
    return simple != simple_types().end() ? simple->type : timed_type(word, 6);
  }
  if (!name.ends_with(')')) return std::nullopt;
  const auto arguments = split_list(name.substr(open + 1, name.size() - open - 2));
  if (arguments.empty() || arguments.size() > 2) return std::nullopt;
  const std::int64_t first = to_integer(arguments[0]).value_or(-1);
  if (word != "decimal" && word != "numeric") {
    return arguments.size() == 1 ? timed_type(word, first) : std::nullopt;
  }
  const std::int64_t scale = arguments.size() == 2 ? to_integer(arguments[1]).value_or(-1) : 0;
  if (first < 1 || first > arrow::Decimal256Type::kMaxPrecision || scale < 0 || scale > first) {
    return std::nullopt;
  }
  return ValueType{decimal_type(static_cast<int>(first), static_cast<int>(scale))};
}

TypeSpec parse_type_spec(std::string_view text) {
  const std::size_t colon = std::min(text.find(':'), text.size());
  const std::string_view name = trim(text.substr(0, colon));
  const auto type = type_named(name);
  if (!type) {
    refuse(
        "{} is not a type; some are text, int64, decimal(12,2), double, boolean, date, time, "
        "timestamp, timestamptz and binary",
        excerpt(name));
  }
  if (colon == text.size()) return {*type};
  if (type->id() != Type::STRING && !arrow::is_temporal(type->id())) {
    refuse("{} takes no pattern; only text, dates and times do", name);
  }
  const std::string_view pattern = text.substr(colon + 1);
  std::ignore = TimePattern(pattern);
  return {*type, std::string(pattern)};
}

std::string type_name(const ValueType& type) {
  if (type.logical == Logical::mixed) return "mixed";
  const ValueType plain{plain_type(type.arrow), type.logical};
  const auto simple = std::ranges::find(simple_types(), plain, &NamedType::type);
  if (simple != simple_types().end()) return simple->name;

  const arrow::DataType* arrow = plain.arrow.get();
  if (const auto* decimal = dynamic_cast<const arrow::DecimalType*>(arrow)) {
    return fmt::format("decimal({},{})", decimal->precision(), decimal->scale());
  }
  if (const auto* timestamp = dynamic_cast<const arrow::TimestampType*>(arrow)) {
    return with_unit(timestamp->timezone().empty() ? "timestamp" : "timestamptz",
                     timestamp->unit());
  }
  if (const auto* time = dynamic_cast<const arrow::TimeType*>(arrow)) {
    return with_unit("time", time->unit());
  }
  if (const auto* duration = dynamic_cast<const arrow::DurationType*>(arrow)) {
    return with_unit("duration", duration->unit());
  }
  if (plain.id() == Type::DATE64) return "date";
  if (plain.id() == Type::FIXED_SIZE_BINARY) return fmt::format("binary({})", arrow->byte_width());
  return arrow::is_nested(plain.id()) ? nested_name(*arrow) : arrow->name();
}

}  // namespace wherry
