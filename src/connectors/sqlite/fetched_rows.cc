#include "connectors/sqlite/fetched_rows.h"

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/type_traits.h>

#include "core/text.h"
#include "values/converter.h"
#include "values/json_printer.h"
#include "values/print_float.h"
#include "values/print_value.h"

namespace wherry::sqlite {
namespace {

using arrow::Type;
using Kind = Value::Kind;

// With more, the numbers in a decimal column have come out of floats.
constexpr int kMostPlaces = 10;

constexpr std::uint8_t bit(Kind kind) { return 1 << static_cast<int>(kind); }

bool is_huge(const Value& value) {
  constexpr std::int64_t kLargestExact = std::int64_t{1} << 53;
  return value.kind == Kind::integer &&
         (value.integer > kLargestExact || value.integer < -kLargestExact);
}

/// Only ISO 8601 is taken for a time, and only with a zone just if the type has one.
bool is_spelled_as(const arrow::DataType& type, std::string_view text) {
  if (arrow::is_time(type.id())) return true;
  constexpr std::size_t kDateLength = 10;
  if (text.size() < kDateLength || is_letter(text[0]) || (text[4] != '-' && is_digit(text[0])))
    return false;

  const bool zoned = text.find_first_of("Z+-UG", text.find(':')) != std::string_view::npos;
  return zoned == (type.id() == Type::TIMESTAMP &&
                   !static_cast<const arrow::TimestampType&>(type).timezone().empty());
}

}  // namespace

void Contents::merge(const Contents& other) {
  kinds |= other.kinds;
  breaks_declaration |= other.breaks_declaration;
  has_huge_integer |= other.has_huge_integer;
  places = std::max(places, other.places);
}

ValueType Contents::type(const std::optional<ValueType>& declared) const {
  if (declared && !breaks_declaration) return *declared;
  if (places >= 0 && places <= kMostPlaces) return {arrow::decimal128(38, places)};
  const auto only = [&](std::uint8_t some) { return (kinds & ~(some | bit(Kind::null))) == 0; };
  if (only(bit(Kind::text))) return {arrow::utf8()};
  if (only(bit(Kind::integer))) return {arrow::int64()};
  if (only(bit(Kind::integer) | bit(Kind::real)) && !has_huge_integer) return {arrow::float64()};
  if (only(bit(Kind::blob))) return {arrow::binary()};
  return {(kinds & bit(Kind::blob)) != 0 ? arrow::binary() : arrow::utf8(), Logical::mixed};
}

FetchedRows::FetchedRows(Database& database, sqlite3_stmt* statement, std::size_t columns,
                         std::int64_t bytes)
    : columns_(columns) {
  text_.room(0);
  for (; this->bytes() < bytes && !(last_ = !database.step(statement)); ++rows_) {
    for (int i = 0; i < std::ssize(columns_); ++i) {
      sqlite3_value* fetched = sqlite3_column_value(statement, i);
      Value& value = columns_[i].emplace_back();
      const int type = sqlite3_value_type(fetched);
      if (type == SQLITE_INTEGER) {
        value = {.kind = Kind::integer, .integer = sqlite3_value_int64(fetched)};
      } else if (type == SQLITE_FLOAT) {
        value = {.kind = Kind::real, .real = sqlite3_value_double(fetched)};
      } else if (type != SQLITE_NULL) {
        const void* data =
            type == SQLITE_TEXT ? sqlite3_value_text(fetched) : sqlite3_value_blob(fetched);
        value = {.kind = type == SQLITE_TEXT ? Kind::text : Kind::blob,
                 .size = static_cast<std::uint32_t>(sqlite3_value_bytes(fetched)),
                 .integer = std::ssize(text_)};
        text_.append({static_cast<const char*>(data), value.size});
      }
    }
  }
}

std::int64_t FetchedRows::bytes() const {
  return std::ssize(text_) +
         (rows_ * static_cast<std::int64_t>((columns_.size() + 1) * sizeof(Value)));
}

Contents FetchedRows::contents(std::size_t column, const std::optional<ValueType>& declared,
                               const Zone& zone) const {
  Contents contents{.breaks_declaration = declared && !to_array(column, *declared, zone)};
  if (const auto* decimal =
          declared ? dynamic_cast<const arrow::DecimalType*>(declared->arrow.get()) : nullptr) {
    contents.places = decimal->scale();
    while (contents.breaks_declaration && contents.places <= kMostPlaces &&
           !to_array(column, {arrow::decimal128(38, contents.places)}, zone))
      ++contents.places;
  }
  for (const Value& value : columns_[column]) {
    contents.kinds |= bit(value.kind);
    contents.has_huge_integer |= is_huge(value);
  }
  return contents;
}

void FetchedRows::append_text(const Value& value, Bytes& out) const {
  if (value.kind == Kind::integer) {
    out.end_at(print::integer(out.room(0), value.integer));
  } else if (value.kind == Kind::real) {
    out.end_at(print::shortest(out.room(0), value.real));
  } else {
    out.append(bytes_of(value));
  }
}

std::string FetchedRows::to_json(std::int64_t row, std::span<const std::string> names) const {
  Bytes out;
  for (std::size_t column = 0; column < names.size(); ++column) {
    out.append(column == 0 ? '{' : ',');
    append_json_string(names[column], out);
    out.append(':');
    const Value& value = columns_[column][row];
    Bytes text;
    if (value.kind == Kind::blob) {
      text.append("\\x");
      text.end_at(print::hex(text.room(2 * value.size), bytes_of(value)));
    } else if (value.kind != Kind::null) {
      append_text(value, text);
    }
    if (value.kind == Kind::integer || (value.kind == Kind::real && std::isfinite(value.real))) {
      out.append(text.view());
    } else {
      value.kind == Kind::null ? out.append("null") : append_json_string(text.view(), out);
    }
  }
  return std::string(out.view()) + '}';
}

template <class Number>
std::optional<Array> FetchedRows::to_numbers(std::size_t column, const ArrowType& type) const {
  constexpr bool kReal = std::is_same_v<Number, double>;
  arrow::NumericBuilder<typename arrow::CTypeTraits<Number>::ArrowType> builder;
  check(builder.Reserve(rows_));
  for (const Value& value : columns_[column]) {
    if (value.kind == Kind::null) {
      builder.UnsafeAppendNull();
    } else if (value.kind == Kind::integer && !(kReal && is_huge(value))) {
      builder.UnsafeAppend(static_cast<Number>(value.integer));
    } else if (value.kind == Kind::real && kReal) {
      builder.UnsafeAppend(static_cast<Number>(value.real));
    } else {
      return std::nullopt;
    }
  }
  return with_type(check(builder.Finish())->data(), type);
}

template <class Accept>
std::optional<Array> FetchedRows::to_texts(std::size_t column, const ValueType& type,
                                           Accept accept) const {
  constexpr std::array kTags{MixedTag::text, MixedTag::integer, MixedTag::real, MixedTag::text,
                             MixedTag::bytes};
  arrow::TypedBufferBuilder<bool> validity;
  check(validity.Reserve(rows_));
  Bytes offsets;
  Bytes text;
  auto* end = offsets.reset_as<std::int32_t>(rows_ + 1);
  *end++ = 0;
  for (const Value& value : columns_[column]) {
    validity.UnsafeAppend(value.kind != Kind::null);
    if (value.kind != Kind::null) {
      if (!accept(value)) return std::nullopt;
      if (type.logical == Logical::mixed)
        text.append(static_cast<char>(kTags[static_cast<int>(value.kind)]));
      append_text(value, text);
    }
    *end++ = static_cast<std::int32_t>(text.size());
  }
  const std::int64_t nulls = validity.false_count();
  return arrow::ArrayData::Make(
      type.arrow, rows_, {check(validity.Finish()), offsets.release(), text.release()}, nulls);
}

std::optional<Array> FetchedRows::to_array(std::size_t column, const ValueType& type,
                                           const Zone& zone) const {
  const Type::type id = type.id();
  if (id == Type::INT64) return to_numbers<std::int64_t>(column, type.arrow);
  if (id == Type::DOUBLE) return to_numbers<double>(column, type.arrow);
  if (type.logical == Logical::mixed) {
    return to_texts(column, type, [&](const Value& value) {
      return value.kind != Kind::blob || id == Type::BINARY;
    });
  }
  if (id == Type::STRING || id == Type::BINARY) {
    return to_texts(column, type, [&](const Value& value) {
      return value.kind == (id == Type::STRING ? Kind::text : Kind::blob);
    });
  }

  // The types that SQLite lacks are parsed from the values' texts.
  const auto text = to_texts(column, {arrow::utf8()}, [&](const Value& value) {
    if (id == Type::BOOL) return value.kind == Kind::integer;
    if (value.kind != Kind::text) return arrow::is_decimal(id) && value.kind != Kind::blob;
    if (arrow::is_decimal(id))
      return bytes_of(value).find_first_not_of("-.0123456789") == std::string_view::npos;
    // Another spelling of a UUID may be a key that other tables refer to.
    if (is_uuid(*type.arrow))
      return value.size == 36 && bytes_of(value) == to_lower(bytes_of(value));
    return !arrow::is_temporal(id) || is_spelled_as(*type.arrow, bytes_of(value));
  });
  if (!text) return std::nullopt;
  Faults faults;
  Array array = Conversion("", {arrow::utf8()}, {type}, zone).apply(*text, faults);
  return faults.empty() ? std::optional(std::move(array)) : std::nullopt;
}

}  // namespace wherry::sqlite
