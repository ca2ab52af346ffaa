#include "values/moment_text.h"

#include "values/text_cursor.h"

namespace wherry {
namespace {

using Part = std::optional<std::int64_t>;

Part days_of(Part year, Part month, Part day) {
  if (!year || !month || !day) return std::nullopt;
  return to_days({*year, static_cast<unsigned>(*month), static_cast<unsigned>(*day)});
}

Part month_name(TextCursor& in) {
  const Part month = in.name(kMonthNames);
  if (month == 9) in.skip('t');
  return month;
}

bool is_date_separator(char c) { return c == '-' || c == '/' || c == '.'; }

Part year_first(TextCursor& in) {
  const bool before_zero = in.skip('-');
  const bool extended = before_zero || in.skip('+');
  Part year = in.number(4, extended ? 12 : 4);
  if (year && before_zero) year = -*year;
  const char separator = in.peek();
  if (!is_date_separator(separator) || !in.skip(separator)) return std::nullopt;
  const Part month = is_letter(in.peek()) ? month_name(in) : in.number(1, 2);
  return in.skip(separator) ? days_of(year, month, in.number(1, 2)) : std::nullopt;
}

Part month_name_first(TextCursor& in) {
  const Part month = month_name(in);
  in.skip('.');
  if (!month || !in.skip(' ')) return std::nullopt;
  const Part day = in.number(1, 2);
  in.skip(',');
  return in.skip(' ') ? days_of(in.number(4, 4), month, day) : std::nullopt;
}

Part year_last(TextCursor& in, DateOrder order) {
  const Part first = in.number(1, 2);
  const char separator = in.peek();
  if ((!is_date_separator(separator) && separator != ' ') || !in.skip(separator)) {
    return std::nullopt;
  }
  const bool named = is_letter(in.peek());
  const Part second = named ? month_name(in) : in.number(1, 2);
  if (!in.skip(separator) || (separator == ' ' && !named)) return std::nullopt;
  const Part year = in.number(4, 4);
  const Part day_first = days_of(year, second, first);
  if (named || order == DateOrder::day_first) return day_first;
  const Part month_first = days_of(year, first, second);
  if (order == DateOrder::month_first) return month_first;
  // No country writes the month first with dots.
  return separator == '.' || day_first == month_first ? day_first : std::nullopt;
}

Part time_of_day(TextCursor& in) {
  Part hour = in.number(1, 2);
  const Part minute = in.skip(':') ? in.number(2, 2) : std::nullopt;
  const bool has_seconds = in.skip(':');
  const Part second = has_seconds ? in.number(2, 2) : 0;
  const Part fraction = has_seconds && (in.skip('.') || in.skip(',')) ? in.fraction() : 0;
  if (!hour || !minute || !second || !fraction) return std::nullopt;

  TextCursor ahead = in;
  if (!ahead.skip(' ')) ahead.skip("\u202f");
  if (const bool morning = ahead.skip("am"); morning || ahead.skip("pm")) {
    if (*hour < 1 || *hour > 12) return std::nullopt;
    hour = (*hour % 12) + (morning ? 0 : 12);
    in = ahead;
  }
  if (*hour > 23 || *minute > 59 || *second > 59) return std::nullopt;
  return (((*hour * 3600) + (*minute * 60) + *second) * kNanosPerSecond) + *fraction;
}

}  // namespace

std::optional<Moment> scan_moment(std::string_view text, DateOrder order) {
  TextCursor in(text);
  Moment moment;
  const std::size_t lead = in.digits_ahead();
  if (lead > 0 && lead < text.size() && text[lead] == ':') {
    moment.nanos = time_of_day(in);
    return moment.nanos && in.done() ? std::optional(moment) : std::nullopt;
  }
  if (is_letter(in.peek())) {
    moment.days = month_name_first(in);
  } else {
    moment.days = lead == 1 || lead == 2 ? year_last(in, order) : year_first(in);
  }
  if (!moment.days) return std::nullopt;
  if (in.done()) return moment;

  if (!in.skip('T') && !in.skip(' ') && !in.skip(", ")) return std::nullopt;
  moment.nanos = time_of_day(in);
  if (!moment.nanos) return std::nullopt;
  if (in.done()) return moment;

  in.skip(' ');
  moment.offset = in.offset();
  return moment.offset && in.done() ? std::optional(moment) : std::nullopt;
}

}  // namespace wherry
