#include "formats/excel/sheet_rows.h"

#include <cmath>
#include <limits>

#include <fast_float/fast_float.h>

#include "core/text.h"
#include "values/print_float.h"
#include "values/print_value.h"

namespace wherry::excel {
namespace {

constexpr std::int64_t kMillisPerDay = 1000 * kSecondsPerDay;
constexpr std::int64_t kLastDay = 2'932'896;  // 9999-12-31

char* print_number(char* out, double number) {
  char* const end = print::shortest(out, number);
  return std::string_view(out, end).ends_with(".0") ? end - 2 : end;
}

/// Times are to the millisecond: Excel keeps no more, and what lies beyond is the double's error.
char* print_serial(char* out, double serial, Shown shown, bool from_1904) {
  if (!(std::abs(serial) <= static_cast<double>(kLastDay - epoch_days(from_1904) + 1)))
    return print_number(out, serial);
  const std::int64_t millis = std::llround(serial * kMillisPerDay);
  if (shown == Shown::elapsed) return print::duration(out, millis, 1000);
  auto [days, of_day] = floor_divide(millis, kMillisPerDay);
  Moment moment{.nanos = of_day * 1'000'000};
  if (days == 0 && (shown == Shown::time || !from_1904)) return print::moment(out, moment);

  // Excel counts a 29 February 1900, which no calendar has, so that day can only be text.
  constexpr std::int64_t kFalseLeapDay = 60;
  const bool false_day = !from_1904 && days == kFalseLeapDay;
  if (!from_1904 && days > 0 && days < kFalseLeapDay) ++days;
  moment.days = days + epoch_days(from_1904);
  if (shown == Shown::date && of_day == 0) moment.nanos.reset();
  char* const end = print::moment(out, moment);
  if (false_day) out[9] = '9';
  return end;
}

/// The text, if it needs no double to be read: a whole number, or one with few digits.
std::optional<std::string_view> plain_number(std::string_view text) {
  const std::string_view magnitude = text.substr(text.starts_with('-') ? 1 : 0);
  const auto skip_digits = [&](const char* from) {
    return std::find_if_not(from, text.end(), is_digit);
  };
  const char* const point = skip_digits(magnitude.begin());
  const auto whole = point - magnitude.begin();
  if (whole == 0 || (whole > 1 && magnitude[0] == '0')) return std::nullopt;
  if (point == text.end()) return text;
  if (*point != '.' || magnitude.size() > std::numeric_limits<double>::digits10 + 1 ||
      skip_digits(point + 1) != text.end())
    return std::nullopt;
  text = text.substr(0, text.find_last_not_of('0') + 1);
  return text.substr(0, text.size() - (text.ends_with('.') ? 1 : 0));
}

}  // namespace

void SheetRows::add_written(std::uint32_t column, Kind kind, const char* end) {
  values_.push_back({column, kind, {text_.data() + text_.size(), end}});
  text_.end_at(end);
}

void SheetRows::add_copy(std::uint32_t column, Kind kind, std::string_view text) {
  add_written(column, kind, std::ranges::copy(text, text_.data() + text_.size()).out);
}

void SheetRows::add_number(std::uint32_t column, double number, std::size_t style) {
  char* const out = text_.data() + text_.size();
  const Shown shown = styles_->of(style);
  add_written(column, Kind::typed,
              shown == Shown::number ? print_number(out, number)
                                     : print_serial(out, number, shown, styles_->from_1904));
}

bool SheetRows::add_number(std::uint32_t column, std::string_view written, std::size_t style) {
  if (const auto plain =
          styles_->of(style) == Shown::number ? plain_number(written) : std::nullopt) {
    add_copy(column, Kind::typed, *plain);
    return true;
  }
  // Excel writes 17 digits, so 19.9 comes as 19.899999999999999.
  double number = 0;
  const auto [end, error] = fast_float::from_chars(written.begin(), written.end(), number);
  if (error != std::errc() || end != written.end()) return false;
  add_number(column, number, style);
  return true;
}

}  // namespace wherry::excel
