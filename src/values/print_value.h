#pragma once

#include <cstdint>

#include "values/calendar.h"
#include "values/digits.h"

// The one printer for each scalar type. Each writes at `out`, which needs `kSlack` beyond the
// longest text, and returns the end.
namespace wherry::print {

/// Writes a minus if the number is negative, and returns its magnitude.
inline std::uint64_t sign(char*& out, std::int64_t number) {
  const auto mask = static_cast<std::uint64_t>(number >> 63);
  *out = '-';
  out += mask & 1;
  return (static_cast<std::uint64_t>(number) ^ mask) - mask;
}

inline char* integer(char* out, std::int64_t number) {
  const std::uint64_t magnitude = sign(out, number);
  return digits::write(out, magnitude);
}

/// `scaled` over ten to the `places`, which are at most 18.
inline char* decimal(char* out, std::int64_t scaled, std::size_t places) {
  const std::uint64_t magnitude = sign(out, scaled);
  if (places == 0) return digits::write(out, magnitude);
  const std::size_t count = std::max(digits::count(magnitude), places + 1);
  const std::size_t whole = count - places;
  if (count <= 8) {
    const std::uint64_t text = (digits::separate(magnitude) | digits::kZeros) >> (64 - (8 * count));
    store(out, text);
    store(out + whole + 1, text >> (8 * whole));
  } else {
    digits::write_padded(out, magnitude / digits::kPowersOfTen[places], whole);
    digits::write_padded(out + whole + 1, magnitude % digits::kPowersOfTen[places], places);
  }
  out[whole] = '.';
  return out + count + 1;
}

/// Three pairs of digits with `separator` between them.
inline char* three_pairs(char* out, std::uint64_t a, std::uint64_t b, std::uint64_t c,
                         std::uint64_t separator) {
  const std::uint64_t pairs = a | (b << 24) | (c << 48);
  const std::uint64_t tens = ((pairs * 103) >> 10) & 0x000f00000f00000f;
  const std::uint64_t values = tens | ((pairs - (tens * 10)) << 8);
  store(out, values ^ digits::kZeros ^ ((separator ^ '0') * 0x0000010000010000));
  return out + 8;
}

/// `YYYY-MM-DD`. As in ISO 8601, a year outside 0 to 9999 has a sign.
inline char* date(char* out, std::int64_t days) {
  const Date civil = to_date(days);
  auto year = static_cast<std::uint64_t>(civil.year);
  if (year > 9999) [[unlikely]] {
    *out++ = civil.year < 0 ? '-' : '+';
    year = std::abs(civil.year);
    out =
        digits::write_padded(out, year / 100, std::max<std::size_t>(2, digits::count(year / 100)));
  } else {
    *out++ = static_cast<char>('0' + (year / 1000));
    *out++ = static_cast<char>('0' + (year / 100 % 10));
  }
  return three_pairs(out, year % 100, civil.month, civil.day, '-');
}

/// Nothing for zero, else 3, 6 or 9 places: as few as hold the value.
inline char* fraction(char* out, std::uint64_t nanos) {
  if (nanos == 0) return out;
  *out++ = '.';
  const std::size_t micro_places = nanos % 1'000'000 == 0 ? 3 : 6;
  digits::write_padded(out, nanos, 9);
  return out + (nanos % 1000 == 0 ? micro_places : 9);
}

inline char* time(char* out, std::uint64_t nanos_of_day) {
  const std::uint64_t seconds = nanos_of_day / kNanosPerSecond;
  out = three_pairs(out, seconds / 3600 % 100, seconds / 60 % 60, seconds % 60, ':');
  return fraction(out, nanos_of_day % kNanosPerSecond);
}

/// The parts that the moment has, in ISO 8601 with a space for the `T`, as SQL has it.
inline char* moment(char* out, const Moment& moment) {
  if (moment.days) out = date(out, *moment.days);
  if (moment.days && moment.nanos) *out++ = ' ';
  if (moment.nanos) out = time(out, *moment.nanos);
  if (moment.offset) {
    const std::uint64_t seconds = std::abs(*moment.offset);
    *out++ = *moment.offset < 0 ? '-' : '+';
    out = three_pairs(out, seconds / 3600, seconds / 60 % 60, seconds % 60, ':');
    out -= seconds % 60 == 0 ? 3 : 0;
  }
  return out;
}

/// Seconds in ISO 8601: `PT90.500S`.
inline char* duration(char* out, std::int64_t ticks, std::uint64_t per_second) {
  const std::uint64_t magnitude = sign(out, ticks);
  *out++ = 'P';
  *out++ = 'T';
  out = digits::write(out, magnitude / per_second);
  out = fraction(out, magnitude % per_second * (kNanosPerSecond / per_second));
  *out++ = 'S';
  return out;
}

inline char* hex(char* out, std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (const char byte : bytes) {
    *out++ = kDigits[static_cast<std::uint8_t>(byte) >> 4];
    *out++ = kDigits[byte & 0xf];
  }
  return out;
}

inline char* uuid(char* out, std::string_view bytes) {
  for (const std::size_t length : {4, 2, 2, 2, 6}) {
    out = hex(out, bytes.substr(0, length));
    *out++ = '-';
    bytes.remove_prefix(length);
  }
  return out - 1;
}

}  // namespace wherry::print
