#include "values/column_printer.h"

#include <arrow/type_traits.h>
#include <arrow/util/decimal.h>
#include <arrow/util/float16.h>

#include "core/error.h"
#include "core/hot.h"
#include "values/json_printer.h"
#include "values/print_float.h"
#include "values/print_value.h"
#include "values/type_names.h"

namespace wherry {
namespace {

using arrow::Type;

constexpr std::size_t kLongestScalar = 56;

/// Splits ticks into days and nanoseconds. Each unit gets its own copy, to divide by constants.
template <arrow::TimeUnit::type kUnit>
Moment to_moment(std::int64_t ticks, const Zone* zone) {
  auto [seconds, rest] = floor_divide(ticks, ticks_per_second(kUnit));
  Moment moment;
  if (zone != nullptr) seconds += moment.offset.emplace(zone->offset_at(seconds));
  const auto [days, of_day] = floor_divide(seconds, kSecondsPerDay);
  moment.days = days;
  moment.nanos = (of_day * kNanosPerSecond) + (rest * (kNanosPerSecond / ticks_per_second(kUnit)));
  return moment;
}

template <class Write>
WHERRY_HOT char* write_cells(const arrow::ArrayData& array, std::int64_t begin,
                             std::span<Cell> cells, char* out, Write write) {
  for_each_valid(array, begin, begin + std::ssize(cells), [&](std::int64_t row) {
    char* const end = write(out, row);
    cells[row - begin] = {out, end};
    out = end;
  });
  return out;
}

/// Arrow's own decimal printer turns to exponents for small values.
template <class Wide>
[[gnu::noinline]] char* print_any_decimal(char* out, const Wide& value, int scale) {
  std::string digits = value.ToIntegerString();
  const std::size_t sign = digits.starts_with('-') ? 1 : 0;
  if (scale > 0) {
    const auto places = static_cast<std::size_t>(scale);
    digits.insert(sign, places + 1 - std::min(digits.size() - sign, places + 1), '0');
    digits.insert(digits.size() - places, 1, '.');
  } else if (digits != "0") {
    digits.append(-scale, '0');
  }
  return std::ranges::copy(digits, out).out;
}

}  // namespace

bool prints_as_token(const arrow::DataType& type) {
  const Type::type id = type.id();
  return id == Type::BOOL || arrow::is_numeric(id) || arrow::is_decimal(id) ||
         arrow::is_temporal(id);
}

ColumnPrinter::ColumnPrinter(const Zone& zone, Cell null,
                             std::shared_ptr<const TimePattern> pattern)
    : zone_(zone), null_(null), pattern_(std::move(pattern)) {}
ColumnPrinter::ColumnPrinter(ColumnPrinter&&) noexcept = default;
ColumnPrinter::~ColumnPrinter() = default;

void ColumnPrinter::load(const Array& array) {
  array_ = padded(to_plain(array));
  json_ =
      arrow::is_nested(array_->type->id()) ? std::make_unique<JsonPrinter>(array_, zone_) : nullptr;
}

template <class Write>
void ColumnPrinter::print_rows(std::size_t total_bytes, Write write) {
  storage_.clear();
  char* const first = storage_.room(total_bytes);
  extent_ = {first, write_cells(*array_, begin_, cells_, first, write)};
}

template <class Value, class Write>
void ColumnPrinter::print_values(Write write) {
  const char* values = array_->buffers[1]->data_as<char>() + (array_->offset * sizeof(Value));
  print_rows(cells_.size() * kLongestScalar, [=](char* out, std::int64_t row) {
    return write(out, wherry::load<Value>(values + (row * sizeof(Value))));
  });
}

template <class Append>
void ColumnPrinter::print_unbounded(Append append) {
  // The storage may move as it grows, so the cells are made only at the end.
  std::vector<std::pair<std::int64_t, std::size_t>> ends;
  storage_.clear();
  for_each_valid(*array_, begin_, begin_ + std::ssize(cells_), [&](std::int64_t row) {
    if (append(row)) ends.emplace_back(row - begin_, storage_.size());
  });
  storage_.room(0);
  extent_ = storage_.view();
  std::size_t start = 0;
  for (const auto& [cell, end] : ends) {
    cells_[cell] = extent_.substr(start, end - start);
    start = end;
  }
}

template <class Value, class ToMoment>
void ColumnPrinter::print_moments(ToMoment to_moment) {
  if (!pattern_) {
    print_values<Value>(
        [=](char* out, Value value) { return print::moment(out, to_moment(value)); });
    return;
  }
  print_unbounded([&](std::int64_t row) {
    storage_.append(pattern_->print(to_moment(array_->GetValues<Value>(1)[row])));
    return true;
  });
}

template <class Wide>
void ColumnPrinter::print_decimals() {
  const int scale = static_cast<const arrow::DecimalType&>(*array_->type).scale();
  constexpr int kMostQuickPlaces = 18;
  const bool quick = scale >= 0 && scale <= kMostQuickPlaces;
  const auto* values = array_->buffers[1]->data() + (array_->offset * sizeof(Wide));
  const std::size_t longest = Wide::kMaxPrecision + std::abs(scale) + 8;
  print_rows(cells_.size() * longest, [=](char* out, std::int64_t row) {
    const std::uint8_t* bytes = values + (row * sizeof(Wide));
    const Wide value(bytes);
    std::int64_t low = wherry::load<std::int32_t>(bytes);
    if constexpr (sizeof(Wide) >= sizeof low) low = wherry::load<std::int64_t>(bytes);
    if (quick && (sizeof(Wide) <= sizeof low || value == Wide(low))) {
      return print::decimal(out, low, scale);
    }
    return print_any_decimal(out, value, scale);
  });
}

void ColumnPrinter::print_doubles() {
  storage_.clear();
  char* const first = storage_.room(cells_.size() * kLongestScalar);
  char* out = first;
  const auto* const values = array_->GetValues<double>(1);
  const std::int64_t end = begin_ + std::ssize(cells_);
  // NOLINTBEGIN(cppcoreguidelines-pro-type-member-init): each is written before it is read.
  std::array<double, print::kDoublesAtOnce> numbers;
  std::array<Cell*, print::kDoublesAtOnce> places;
  std::array<char*, print::kDoublesAtOnce> ends;
  // NOLINTEND(cppcoreguidelines-pro-type-member-init)
  for (std::int64_t from = begin_; from < end; from += std::ssize(numbers)) {
    std::size_t count = 0;
    for_each_valid(*array_, from, std::min(end, from + std::ssize(numbers)), [&](std::int64_t row) {
      numbers[count] = values[row];
      places[count++] = &cells_[row - begin_];
    });
    print::shortest(out, std::span(numbers).first(count), ends.data());
    for (std::size_t i = 0; i < count; ++i) *places[i] = {std::exchange(out, ends[i]), ends[i]};
  }
  extent_ = {first, out};
}

void ColumnPrinter::print_text() {
  const TextArray text(*array_);
  const std::int64_t begin = begin_;
  const std::int64_t end = begin + std::ssize(cells_);
  Cell* const cells = cells_.data();
  for_each_valid(*array_, begin, end, [&](std::int64_t row) { cells[row - begin] = text[row]; });
  extent_ = text.rows(begin, end);
}

void ColumnPrinter::print_bytes() {
  const int width = storage_of(*array_->type).byte_width();
  const auto value_at = [&](std::int64_t row) -> std::string_view {
    if (width < 0) return TextArray(*array_)[row];
    return {array_->buffers[1]->data_as<char>() + ((array_->offset + row) * width),
            static_cast<std::size_t>(width)};
  };
  const bool uuid = is_uuid(*array_->type);
  print_unbounded([&](std::int64_t row) {
    const std::string_view bytes = value_at(row);
    if (!uuid) storage_.append("\\x");
    char* out = storage_.room(2 * bytes.size());
    storage_.end_at(uuid ? print::uuid(out, bytes) : print::hex(out, bytes));
    return true;
  });
}

void ColumnPrinter::print_numbers() {
  const auto integer = [](char* out, std::int64_t value) { return print::integer(out, value); };
  const auto shortest = [](char* out, auto value) { return print::shortest(out, value); };
  switch (array_->type->id()) {
    case Type::INT8: return print_values<std::int8_t>(integer);
    case Type::INT16: return print_values<std::int16_t>(integer);
    case Type::INT32: return print_values<std::int32_t>(integer);
    case Type::INT64: return print_values<std::int64_t>(integer);
    case Type::UINT8: return print_values<std::uint8_t>(integer);
    case Type::UINT16: return print_values<std::uint16_t>(integer);
    case Type::UINT32: return print_values<std::uint32_t>(integer);
    case Type::UINT64:
      return print_values<std::uint64_t>(
          [](char* out, std::uint64_t value) { return digits::write(out, value); });
    case Type::FLOAT: return print_values<float>(shortest);
    case Type::DOUBLE: return print_doubles();
    case Type::HALF_FLOAT:
      return print_values<std::uint16_t>([](char* out, std::uint16_t bits) {
        return print::shortest(out, arrow::util::Float16::FromBits(bits).ToFloat());
      });
    case Type::DECIMAL32: return print_decimals<arrow::Decimal32>();
    case Type::DECIMAL64: return print_decimals<arrow::Decimal64>();
    case Type::DECIMAL128: return print_decimals<arrow::Decimal128>();
    default: return print_decimals<arrow::Decimal256>();
  }
}

void ColumnPrinter::print_times() {
  using enum arrow::TimeUnit::type;
  const arrow::DataType& type = *array_->type;
  if (type.id() == Type::DATE32) {
    return print_moments<std::int32_t>([](std::int32_t days) { return Moment{.days = days}; });
  }
  if (type.id() == Type::DATE64) {
    return print_moments<std::int64_t>([](std::int64_t millis) {
      Moment moment = to_moment<MILLI>(millis, nullptr);
      if (moment.nanos == 0) moment.nanos.reset();
      return moment;
    });
  }
  if (arrow::is_time(type.id())) {
    const auto unit = static_cast<const arrow::TimeType&>(type).unit();
    const std::uint64_t scale = kNanosPerSecond / ticks_per_second(unit);
    const auto of_day = [scale](std::uint64_t ticks) {
      return Moment{.nanos = static_cast<std::int64_t>(ticks * scale)};
    };
    return type.id() == Type::TIME32 ? print_moments<std::uint32_t>(of_day)
                                     : print_moments<std::uint64_t>(of_day);
  }
  const auto& timestamp = static_cast<const arrow::TimestampType&>(type);
  const Zone* zone = timestamp.timezone().empty() ? nullptr : &zone_;
  if (zone != nullptr && pattern_) zone->note_use();
  const auto in_unit = [&]<arrow::TimeUnit::type kUnit> {
    print_moments<std::int64_t>([=](std::int64_t ticks) { return to_moment<kUnit>(ticks, zone); });
  };
  switch (timestamp.unit()) {
    case SECOND: return in_unit.operator()<SECOND>();
    case MILLI: return in_unit.operator()<MILLI>();
    case MICRO: return in_unit.operator()<MICRO>();
    case NANO: return in_unit.operator()<NANO>();
  }
}

void ColumnPrinter::print_intervals() {
  using MonthDayNanos = arrow::MonthDayNanoIntervalType::MonthDayNanos;
  using DayMillis = arrow::DayTimeIntervalType::DayMilliseconds;
  const auto interval = [](char* out, std::int32_t months, std::int32_t days, std::int64_t nanos) {
    out = fmt::format_to(out, "P{}M{}DT", months, days);
    out = print::decimal(out, nanos, 9);
    *out = 'S';
    return out + 1;
  };
  switch (array_->type->id()) {
    case Type::INTERVAL_MONTHS:
      return print_values<std::int32_t>(
          [=](char* out, std::int32_t months) { return interval(out, months, 0, 0); });
    case Type::INTERVAL_DAY_TIME:
      return print_values<DayMillis>([=](char* out, DayMillis value) {
        return interval(out, 0, value.days, value.milliseconds * std::int64_t{1'000'000});
      });
    case Type::INTERVAL_MONTH_DAY_NANO:
      return print_values<MonthDayNanos>([=](char* out, MonthDayNanos value) {
        return interval(out, value.months, value.days, value.nanoseconds);
      });
    default:
      const auto unit = static_cast<const arrow::DurationType&>(*array_->type).unit();
      return print_values<std::int64_t>([=](char* out, std::int64_t ticks) {
        return print::duration(out, ticks, ticks_per_second(unit));
      });
  }
}

std::span<Cell> ColumnPrinter::print(std::int64_t begin, std::int64_t end) {
  const Type::type id = array_->type->id();
  begin_ = begin;
  extent_ = {};
  cells_.resize(end - begin);
  if (array_->MayHaveNulls() || json_ || id == Type::NA) std::ranges::fill(cells_, null_);
  if (id == Type::NA || begin == end) return cells_;

  if (id == Type::STRING) {
    print_text();
  } else if (arrow::is_numeric(id) || arrow::is_decimal(id)) {
    print_numbers();
  } else if (arrow::is_temporal(id)) {
    print_times();
  } else if (id == Type::BOOL) {
    print_rows(cells_.size() * 5, [&](char* out, std::int64_t row) {
      const bool value = arrow::bit_util::GetBit(array_->buffers[1]->data(), array_->offset + row);
      return std::ranges::copy(std::string_view(value ? "true" : "false"), out).out;
    });
  } else if (json_) {
    print_unbounded([&](std::int64_t row) { return json_->append_unless_null(row, storage_); });
  } else if (arrow::is_interval(id) || id == Type::DURATION) {
    print_intervals();
  } else {
    print_bytes();
  }
  return cells_;
}

}  // namespace wherry
