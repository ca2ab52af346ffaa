#include "connectors/sqlite/row_writer.h"

#include <cmath>

#include <arrow/type_traits.h>
#include <arrow/util/decimal.h>

#include "core/error.h"
#include "core/text.h"
#include "values/converter.h"
#include "values/digits.h"
#include "values/numeral.h"

namespace wherry::sqlite {
namespace {

using arrow::Type;
using Kind = Value::Kind;

constexpr int kDoubleDigits = std::numeric_limits<double>::digits10;

Value text_value(std::string_view text, Kind kind = Kind::text) {
  return {.kind = kind, .size = static_cast<std::uint32_t>(text.size()), .bytes = text.data()};
}

/// The number as an integer or a double that reads back the same, if there is one.
std::optional<Value> as_number(const Numeral& number) {
  if (const auto whole = number.fits_int64() ? number.scaled(19, 0) : std::nullopt) {
    return Value{.kind = Kind::integer, .integer = static_cast<std::int64_t>(whole->low_bits())};
  }
  // A numeric column stores a whole double as an integer, which shows digits that were not there.
  const bool fits = number.count <= kDoubleDigits && number.exponent < 0;
  const auto real = fits ? number.to_float<double>(/*any_length=*/false) : std::nullopt;
  return real ? std::optional(Value{.kind = Kind::real, .real = *real}) : std::nullopt;
}

/// Fills in one column of `Rows`.
class ColumnFiller {
 public:
  ColumnFiller(const TargetColumn& target, Rows& rows, std::size_t place, std::size_t width,
               const Zone& zone)
      : target_(target),
        rows_(rows),
        array_(rows.batch.columns[place]),
        first_(&rows.values[place]),
        width_(width),
        zone_(zone) {}

  /// Returns false if a decimal has too many digits for a numeric column.
  bool fill() {
    array_ = to_plain(array_);
    const Type::type id = array_->type->id();
    if (target_.column.type.logical == Logical::mixed) {
      fill_mixed();
    } else if (arrow::is_decimal(id) || id == Type::UINT64) {
      return fill_decimals();
    } else if (arrow::is_integer(id) || id == Type::BOOL) {
      fill_integers();
    } else if (arrow::is_floating(id)) {
      fill_reals();
    } else if (id == Type::BINARY || id == Type::FIXED_SIZE_BINARY) {
      const TextArray bytes(*(array_ = cast_exactly(array_, arrow::binary())));
      for_each_row([&](std::int64_t row) { return text_value(bytes[row], Kind::blob); });
    } else if (id != Type::NA) {
      fill_text();
    }
    return true;
  }

 private:
  template <class Make>
  void for_each_row(Make make) {
    for_each_valid(*array_, 0, array_->length,
                   [&](std::int64_t row) { first_[row * width_] = make(row); });
  }

  Value refuse_row(std::int64_t row, std::string reason) {
    rows_.batch.faults.push_back({row, target_.column.name, std::move(reason)});
    return {};
  }

  TextArray printed() {
    if (array_->type->id() != Type::STRING) {
      array_ = Conversion(target_.column.name, {array_->type}, {{arrow::utf8()}}, zone_)
                   .apply(array_, rows_.batch.faults);
    }
    return TextArray(*array_);
  }

  void fill_integers() {
    const auto* values =
        (array_ = cast_exactly(array_, arrow::int64()))->GetValues<std::int64_t>(1);
    for_each_row(
        [&](std::int64_t row) { return Value{.kind = Kind::integer, .integer = values[row]}; });
  }

  void fill_reals() {
    const auto* values = (array_ = cast_exactly(array_, arrow::float64()))->GetValues<double>(1);
    for_each_row([&](std::int64_t row) {
      if (std::isnan(values[row])) {
        return refuse_row(row, "SQLite would store NaN as NULL; --type COLUMN=text keeps it");
      }
      return Value{.kind = Kind::real, .real = values[row]};
    });
  }

  /// Without text: a quotient of two exact doubles is the double nearest to the decimal.
  bool fill_short_decimals() {
    const auto* type = dynamic_cast<const arrow::Decimal64Type*>(array_->type.get());
    if (type == nullptr || type->scale() < 0 || type->scale() > type->precision()) return false;
    const auto* values = array_->GetValues<std::int64_t>(1);
    const auto divisor = static_cast<double>(digits::kPowersOfTen[type->scale()]);
    constexpr auto kLimit = static_cast<std::int64_t>(digits::kPowersOfTen[kDoubleDigits]);
    bool all_short = true;
    for_each_row([&](std::int64_t row) {
      all_short &= values[row] > -kLimit && values[row] < kLimit;
      return Value{.kind = Kind::real, .real = static_cast<double>(values[row]) / divisor};
    });
    return all_short;
  }

  bool fill_decimals() {
    const bool numeric = target_.affinity != Affinity::text;
    if (numeric && target_.affinity != Affinity::none && fill_short_decimals()) return true;
    const TextArray text = printed();
    bool all_fit = true;
    for_each_row([&](std::int64_t row) {
      const auto number = numeric ? Numeral::scan(text[row], '.') : std::nullopt;
      if (const auto value = number ? as_number(*number) : std::nullopt) return *value;
      if (!numeric || target_.affinity == Affinity::none) return text_value(text[row]);
      all_fit = false;
      return refuse_row(row,
                        fmt::format("{} has more digits than a numeric column of SQLite keeps; "
                                    "declare the column as TEXT",
                                    excerpt(text[row])));
    });
    return all_fit;
  }

  /// A numeric column turns text that looks like a number into one. That must not change it.
  Value checked_text(std::int64_t row, std::string_view text) {
    if (target_.affinity == Affinity::none || target_.affinity == Affinity::text)
      return text_value(text);
    const auto number = Numeral::scan(trim(text), '.');
    if (!number || number->special != Numeral::Special::none || number->grouped_by != 0 ||
        trim(text).ends_with('-') || trim(text).ends_with(')'))
      return text_value(text);
    if (!number->code_like && !number->has_exponent && !text.ends_with(".0") &&
        !number->padded_fraction && trim(text) == text && as_number(*number)) {
      return text_value(text);
    }
    return refuse_row(
        row,
        fmt::format("SQLite would change the text {} into a number; declare the column as TEXT",
                    excerpt(text)));
  }

  void fill_text() {
    const bool at_risk = array_->type->id() == Type::STRING;
    const TextArray text = printed();
    for_each_row([&](std::int64_t row) {
      return at_risk ? checked_text(row, text[row]) : text_value(text[row]);
    });
  }

  void fill_mixed() {
    const TextArray tagged(*array_);
    for_each_row([&](std::int64_t row) {
      const std::string_view text = tagged[row].substr(1);
      switch (static_cast<MixedTag>(tagged[row][0])) {
        case MixedTag::integer:
          return Value{.kind = Kind::integer, .integer = to_integer(text).value_or(0)};
        case MixedTag::real: {
          Value value{.kind = Kind::real, .real = 0};
          std::from_chars(text.begin(), text.end(), value.real);
          return value;
        }
        case MixedTag::bytes: return text_value(text, Kind::blob);
        case MixedTag::text: break;
      }
      return checked_text(row, text);
    });
  }

  const TargetColumn& target_;
  Rows& rows_;
  Array& array_;
  Value* first_;
  std::size_t width_;
  const Zone& zone_;
};

class RowWriter final : public Writer {
 public:
  RowWriter(const std::vector<TargetColumn>& columns, Dialect* guessing, const Zone& zone)
      : columns_(columns), guessing_(guessing), zone_(zone) {}

  std::unique_ptr<Piece> write(const Batch& batch) override {
    auto rows = std::make_unique<Rows>();
    rows->rows = batch.rows;
    rows->batch = batch;
    rows->values.resize(batch.rows * columns_.size());
    std::vector<std::string> too_long;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (!ColumnFiller(columns_[i], *rows, i, columns_.size(), zone_).fill())
        too_long.push_back(columns_[i].column.name);
    }
    if (guessing_ != nullptr && !too_long.empty()) {
      throw GuessBroken([dialect = guessing_, too_long] {
        for (const std::string& column : too_long) dialect->store_as_text(column);
      });
    }
    rows->memory_bytes = batch.source_bytes + rows->batch.memory_bytes() +
                         static_cast<std::int64_t>(std::span(rows->values).size_bytes());
    return rows;
  }

 private:
  const std::vector<TargetColumn>& columns_;
  Dialect* guessing_;
  const Zone& zone_;
};

}  // namespace

std::unique_ptr<Writer> make_row_writer(const std::vector<TargetColumn>& columns, Dialect* guessing,
                                        const Zone& zone) {
  return std::make_unique<RowWriter>(columns, guessing, zone);
}

}  // namespace wherry::sqlite
