#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

#include <arrow/type_fwd.h>

// The proleptic Gregorian calendar, for more years than <chrono> covers.
namespace wherry {

inline constexpr std::int64_t kSecondsPerDay = 86'400;
inline constexpr std::int64_t kNanosPerSecond = 1'000'000'000;
inline constexpr std::int64_t kDaysPer400Years = 146'097;

/// How far from 1970 nanoseconds in 64 bits surely reach.
inline constexpr std::int64_t kNanosecondRangeInDays = 106'750;

inline constexpr std::array<std::string_view, 12> kMonthNames{
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};

constexpr int fraction_digits(arrow::TimeUnit::type unit) { return 3 * static_cast<int>(unit); }

constexpr std::int64_t ticks_per_second(arrow::TimeUnit::type unit) {
  constexpr std::array<std::int64_t, 4> kTicks{1, 1'000, 1'000'000, kNanosPerSecond};
  return kTicks[unit];
}

struct Quotient {
  std::int64_t whole;
  std::int64_t rest;  ///< Never negative.
};

constexpr Quotient floor_divide(std::int64_t number, std::int64_t by) {
  const std::int64_t rest = number % by;
  return rest < 0 ? Quotient{(number / by) - 1, rest + by} : Quotient{number / by, rest};
}

struct Date {
  std::int64_t year = 1970;
  unsigned month = 1;
  unsigned day = 1;
};

/// Days since 1970-01-01; nothing if there is no such date.
constexpr std::optional<std::int64_t> to_days(Date date) {
  using namespace std::chrono;
  const auto [cycles, years] = floor_divide(date.year, 400);
  const year_month_day civil{year(static_cast<int>(years)), month(date.month), day(date.day)};
  if (!civil.ok() || date.month > 12 || date.day > 31) return std::nullopt;
  return sys_days(civil).time_since_epoch().count() + (cycles * kDaysPer400Years);
}

constexpr Date to_date(std::int64_t days) {
  constexpr std::int64_t kSurelyInRange = 10'000'000;
  const bool near = days > -kSurelyInRange && days < kSurelyInRange;
  const auto [cycles, rest] = near ? Quotient{0, days} : floor_divide(days, kDaysPer400Years);
  const std::chrono::year_month_day civil{std::chrono::sys_days(std::chrono::days(rest))};
  return {static_cast<int>(civil.year()) + (cycles * 400), static_cast<unsigned>(civil.month()),
          static_cast<unsigned>(civil.day())};
}

/// A date, a time of day or both, as a wall clock shows them.
struct Moment {
  std::optional<std::int64_t> days{};
  std::optional<std::int64_t> nanos{};   ///< Since midnight.
  std::optional<std::int32_t> offset{};  ///< Seconds east of UTC.
};

}  // namespace wherry
