#include "connectors/sqlite/types.h"

#include <arrow/type_traits.h>

#include "core/error.h"
#include "core/text.h"
#include "values/type_names.h"

namespace wherry::sqlite {
namespace {

using arrow::Type;

// With TEXT in its name a type has text affinity, and the rest of the name keeps the meaning.
constexpr std::string_view kAsText = "_text";

}  // namespace

Affinity affinity_of(std::string_view declared_type) {
  const std::string type = to_lower(declared_type);
  const auto has = [&](const char* part) { return type.find(part) != std::string::npos; };
  if (has("int")) return Affinity::integer;
  if (has("char") || has("clob") || has("text")) return Affinity::text;
  if (has("blob") || type.empty()) return Affinity::none;
  return has("real") || has("floa") || has("doub") ? Affinity::real : Affinity::numeric;
}

std::optional<ValueType> type_declared_as(std::string_view declared_type) {
  std::string name = to_lower(declared_type);
  switch (affinity_of(name)) {
    case Affinity::integer: return ValueType{arrow::int64()};
    case Affinity::real: return ValueType{arrow::float64()};
    case Affinity::none:
      return name.empty() ? std::nullopt : std::optional(ValueType{arrow::binary()});
    case Affinity::text:
      if (const std::size_t at = name.find(kAsText); at != std::string::npos) {
        if (auto type = type_named(name.erase(at, kAsText.size()))) return type;
      }
      return ValueType{arrow::utf8()};
    case Affinity::numeric: break;
  }
  auto type = type_named(name);
  // A column called STRING or JSON turns `007` into 7, so it is no promise of text.
  return type && type->id() != Type::STRING ? type : std::nullopt;
}

bool may_need_text(const arrow::DataType& type) {
  const auto* decimal = dynamic_cast<const arrow::DecimalType*>(&type);
  if (decimal == nullptr) return type.id() == Type::UINT64;
  return decimal->precision() >
             (decimal->scale() == 0 ? 18 : std::numeric_limits<double>::digits10) ||
         decimal->scale() < 0;
}

std::string Dialect::column_type(const Column& column) const {
  const ValueType type{plain_type(column.type.arrow), column.type.logical};
  const Type::type id = type.id();
  const bool as_text = text_decimals_.contains(column.name);
  if (type.logical == Logical::mixed || id == Type::NA) return "";
  if (type.logical == Logical::json || arrow::is_nested(id)) return "JSON_TEXT";
  if (arrow::is_integer(id)) return as_text ? "DECIMAL_TEXT(20,0)" : "INTEGER";
  if (arrow::is_floating(id)) return "REAL";
  if (id == Type::BINARY || id == Type::FIXED_SIZE_BINARY) return "BLOB";
  if (id == Type::STRING || arrow::is_interval(id)) return "TEXT";

  std::string name = type_name(type);
  if (as_text) name.insert(name.find('('), kAsText);
  std::ranges::transform(name, name.begin(),
                         [](char c) { return is_letter(c) ? static_cast<char>(c - 32) : c; });
  return name;
}

void Dialect::store_as_text(const std::string& column) { text_decimals_.insert(column); }

}  // namespace wherry::sqlite
