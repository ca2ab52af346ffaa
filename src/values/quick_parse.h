#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>

#include "values/calendar.h"
#include "values/digits.h"
#include "values/shortest.h"
#include "values/spelling.h"

// Shortcuts for values in their commonest spelling. Each takes only values that `parse_value` reads
// to the same result and that cannot change a guessed type, and leaves the rest to it.
namespace wherry::quick {

struct Integer {
  [[gnu::always_inline]] bool operator()(Cell cell, std::int64_t& value) const {
    const std::size_t sign = load<char>(cell.data()) == '-' ? 1 : 0;
    const char* first = cell.data() + sign;
    const std::size_t count = cell.size() - sign;
    if (count - 1 >= 18) return false;
    std::uint64_t wrong = static_cast<int>(*first == '0') & static_cast<int>(count > 1);
    const std::uint64_t magnitude = digits::read(first, count, wrong);
    value = static_cast<std::int64_t>((magnitude ^ -sign) + sign);
    return wrong == 0;
  }
};

/// `[-]digits[MARK digits]`, with up to 16 digits before the mark and 19 significant ones.
struct PlainNumber {
  [[gnu::always_inline]] bool scan(Cell cell, char mark) {
    sign = load<char>(cell.data()) == '-' ? 1 : 0;
    const char* first = cell.data() + sign;
    const std::size_t size = cell.size() - sign;
    whole = digits::run_of_up_to_eight(first);
    if (whole == 8) whole += digits::run_of_up_to_eight(first + 8);
    whole = std::min(whole, size);
    if (whole == 0 || cell.empty() || (*first == '0' && whole > 1)) return false;
    std::uint64_t wrong = 0;
    if (whole == size) {
      places = 0;
      magnitude = digits::read(first, whole, wrong);
      return true;
    }
    places = size - whole - 1;
    if (first[whole] != mark || places == 0) return false;
    if (size <= 8) {
      const std::uint64_t all = load<std::uint64_t>(first) ^ digits::kZeros;
      const std::uint64_t before = (std::uint64_t{1} << (8 * whole)) - 1;
      const std::uint64_t joined = ((all & before) | ((all >> 8) & ~before)) << (72 - (8 * size));
      magnitude = digits::combine(joined);
      return digits::non_digits(joined) == 0;
    }
    if (size > (*first == '0' ? 21U : 20U)) return false;
    magnitude = (digits::read(first, whole, wrong) * digits::kPowersOfTen[places]) +
                digits::read(first + whole + 1, places, wrong);
    return wrong == 0;
  }

  std::uint64_t magnitude;
  std::size_t sign;
  std::size_t whole;
  std::size_t places;
};

/// A decimal whose scaled value fits 64 bits, stored in `Stored`.
template <class Stored>
struct Decimal {
  [[gnu::always_inline]] bool operator()(Cell cell, Stored& value) const {
    PlainNumber number;  // NOLINT(cppcoreguidelines-pro-type-member-init): `scan` sets it all.
    if (!number.scan(cell, mark) || number.places > scale || number.whole > most_whole)
      return false;
    const std::uint64_t scaled = number.magnitude * digits::kPowersOfTen[scale - number.places];
    value = static_cast<Stored>(static_cast<std::int64_t>((scaled ^ -number.sign) + number.sign));
    return true;
  }

  char mark;
  std::size_t scale;
  std::size_t most_whole;
};

/// A number that is just how its double prints.
struct Double {
  [[gnu::always_inline]] bool operator()(Cell cell, double& value) const {
    PlainNumber number;  // NOLINT(cppcoreguidelines-pro-type-member-init): `scan` sets it all.
    if (!number.scan(cell, mark) || (number.places > 1 && cell.back() == '0')) return false;
    // Up to 15 digits both operands are exact, so the quotient is right, and prints the same.
    const auto magnitude = static_cast<std::int64_t>(number.magnitude);
    auto bits =
        std::bit_cast<std::uint64_t>(static_cast<double>(magnitude) / kDivisors[number.places]);
    if (number.magnitude >= digits::kPowersOfTen[15] && !correct_to_shortest(bits, number))
      return false;
    value = std::bit_cast<double>(bits | (number.sign << 63));
    return true;
  }

  /// Moves a double that may be off by one to the one whose shortest form the number is, if any.
  /// The units are those of `ShortestDecimal`, in which all errors are whole numbers.
  [[gnu::always_inline]] static bool correct_to_shortest(std::uint64_t& bits,
                                                         const PlainNumber& number) {
    constexpr std::uint64_t kHiddenBit = std::uint64_t{1} << 52;
    const std::uint64_t shift = 1075 - (bits >> 52) - number.places;
    const bool at_power_of_two = (bits + 1) % kHiddenBit <= 2;
    if (shift > 56 || at_power_of_two || number.magnitude >= digits::kPowersOfTen[17]) return false;
    const auto gap = static_cast<std::int64_t>(ShortestDecimal::kPowersOfFive[number.places]);
    const std::int64_t digit = std::int64_t{1} << shift;
    auto error = static_cast<std::int64_t>((((bits % kHiddenBit) + kHiddenBit) * gap) -
                                           (number.magnitude << shift));
    const std::int64_t step =
        static_cast<int>(2 * error < -gap) - static_cast<int>(2 * error > gap);
    bits += step;
    error += step * gap;
    const std::int64_t past_ten =
        error + (static_cast<std::int64_t>(number.magnitude % 10) * digit);
    const std::int64_t to_shorter = std::min(std::abs(past_ten), (10 * digit) - past_ten);
    return 2 * std::abs(error) < std::min(digit, gap) && 2 * to_shorter > gap;
  }

  static constexpr auto kDivisors = [] {
    std::array<double, digits::kPowersOfTen.size()> divisors{};
    std::ranges::copy(digits::kPowersOfTen, divisors.begin());
    return divisors;
  }();

  char mark;
};

/// Three pairs of digits with `separator` between them, such as `30-04-03` or `13:05:59`.
struct ThreePairs {
  [[gnu::always_inline]] ThreePairs(const char* text, std::uint64_t separator) {
    constexpr std::uint64_t kBetween = 0x0000010000010000;
    const std::uint64_t values =
        load<std::uint64_t>(text) ^ digits::kZeros ^ ((separator ^ '0') * kBetween);
    ok = (digits::non_digits(values) | (values & (0xff * kBetween))) == 0;
    const std::uint64_t pairs = (values * 10) + (values >> 8);
    first = pairs & 0xff;
    second = (pairs >> 24) & 0xff;
    third = (pairs >> 48) & 0xff;
  }

  bool ok;
  unsigned first;
  unsigned second;
  unsigned third;
};

/// Reads `YYYY-MM-DD`.
[[gnu::always_inline]] inline bool iso_days(const char* text, std::int32_t& days) {
  using namespace std::chrono;
  static constexpr std::array<std::uint8_t, 13> kLastDay{0,  31, 28, 31, 30, 31, 30,
                                                         31, 31, 30, 31, 30, 31};
  const auto tens = static_cast<unsigned>(text[0] - '0');
  const auto ones = static_cast<unsigned>(text[1] - '0');
  const ThreePairs rest(text + 2, '-');
  if (!rest.ok || tens > 9 || ones > 9 || rest.second > 12) return false;
  const year_month_day date{year(static_cast<int>((tens * 1000) + (ones * 100) + rest.first)),
                            month(rest.second), day(rest.third)};
  if (rest.third - 1 >= kLastDay[rest.second] && !date.ok()) return false;
  days = static_cast<std::int32_t>(sys_days(date).time_since_epoch().count());
  return true;
}

/// A date of ten characters: `YYYY-MM-DD`, or with the year last if the order is known.
struct Date {
  [[gnu::always_inline]] bool operator()(Cell cell, std::int32_t& days) const {
    if (cell.size() != 10) return false;
    if (order == DateOrder::unknown || cell[4] == '-') return iso_days(cell.data(), days);
    const bool day_first = order == DateOrder::day_first;
    const char separator = cell[2];
    if (cell[5] != separator ||
        (separator != '/' && separator != '-' && (separator != '.' || !day_first)))
      return false;
    const std::size_t month = day_first ? 3 : 0;
    const std::array iso{cell[6],     cell[7],         cell[8], cell[9],         '-',
                         cell[month], cell[month + 1], '-',     cell[3 - month], cell[4 - month]};
    return iso_days(iso.data(), days);
  }

  DateOrder order = DateOrder::unknown;
};

/// `HH:MM:SS[.ffffff]` as microseconds.
struct Time {
  [[gnu::always_inline]] bool operator()(Cell cell, std::int64_t& micros) const {
    constexpr std::size_t kToSeconds = 8;
    const ThreePairs time(cell.data(), ':');
    if (cell.size() < kToSeconds || !time.ok || time.first > 23 || time.second > 59 ||
        time.third > 59)
      return false;
    micros = std::int64_t{(time.first * 3600) + (time.second * 60) + time.third} * 1'000'000;
    if (cell.size() == kToSeconds) return true;

    const std::size_t places = cell.size() - kToSeconds - 1;
    if (cell[kToSeconds] != '.' || places - 1 >= 6) return false;
    std::uint64_t wrong = 0;
    micros += static_cast<std::int64_t>(digits::read(&cell[kToSeconds + 1], places, wrong) *
                                        digits::kPowersOfTen[6 - places]);
    return wrong == 0;
  }
};

/// A date and a time as microseconds, followed by `Z`, `+02` or `+02:00` if it is `zoned`.
struct Timestamp {
  [[gnu::always_inline]] bool operator()(Cell cell, std::int64_t& micros) const {
    constexpr std::size_t kShortest = 19;
    std::int64_t offset = 0;
    if (cell.size() < kShortest || (zoned && !take_offset(cell, offset))) return false;
    std::int32_t days = 0;
    if (!date(cell.substr(0, 10), days) || (cell[10] != ' ' && cell[10] != 'T') ||
        !Time()(cell.substr(11), micros))
      return false;
    micros += ((days * kSecondsPerDay) - offset) * 1'000'000;
    return true;
  }

  [[gnu::always_inline]] static bool take_offset(Cell& cell, std::int64_t& seconds) {
    if (cell.back() == 'Z') {
      cell.remove_suffix(1);
      return true;
    }
    const bool has_minutes = cell[cell.size() - 3] == ':';
    const Cell offset = cell.substr(cell.size() - (has_minutes ? 6 : 3));
    cell.remove_suffix(offset.size());
    std::uint64_t wrong = 0;
    const std::uint64_t hours = digits::read(&offset[1], 2, wrong);
    const std::uint64_t minutes = has_minutes ? digits::read(&offset[4], 2, wrong) : 0;
    seconds =
        static_cast<std::int64_t>((hours * 3600) + (minutes * 60)) * (offset[0] == '-' ? -1 : 1);
    return wrong == 0 && hours < 24 && minutes < 60 && (offset[0] == '+' || offset[0] == '-');
  }

  bool zoned = false;
  Date date{};
};

}  // namespace wherry::quick
