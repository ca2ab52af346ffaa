#include "values/print_float.h"

#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include "core/hot.h"
#include "core/text.h"
#include "values/shortest.h"

namespace wherry::print {
namespace {

using digits::kPowersOfTen;

char* put(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

template <class Float>
[[gnu::noinline]] char* any_float(char* out, Float number) {
  if (std::isnan(number)) return put(out, "NaN");
  if (std::signbit(number)) *out++ = '-';
  const Float magnitude = std::abs(number);
  if (magnitude == 0) return put(out, "0.0");
  if (std::isinf(number)) return put(out, "Infinity");
  // In its fixed format, `to_chars` gives a large float all its exact digits and not the fewest.
  const bool plain = magnitude >= Float(1e-4) && magnitude < Float(1e16);
  char* end = plain ? fmt::format_to(out, "{}", magnitude)
                    : std::to_chars(out, out + 32, magnitude, std::chars_format::scientific).ptr;
  return std::all_of(out, end, is_digit) ? put(end, ".0") : end;
}

/// Splits each number in two, the higher part first. Narrow lanes let the compiler use vectors.
template <unsigned kDivisor, class Whole, class Half>
void halve(const Whole* numbers, std::size_t count, Half* halves) {
  for (std::size_t i = 0; i < count; ++i) {
    const Whole high = numbers[i] / kDivisor;
    halves[2 * i] = static_cast<Half>(high);
    halves[(2 * i) + 1] = static_cast<Half>(numbers[i] - (high * kDivisor));
  }
}

/// Each step is a loop of its own. One value's steps depend on one another, so in a single loop the
/// processor would mostly wait; apart, it overlaps many values, and the digits are found in
/// vectors.
WHERRY_HOT void print_doubles(char* out, std::span<const double> numbers, char** ends) {
  // A value is four groups of eight digits: the whole part, up to four `extra` places, and sixteen.
  constexpr std::size_t kGroups = 4 * kDoublesAtOnce;
  // NOLINTBEGIN(cppcoreguidelines-pro-type-member-init): each is written before it is read.
  std::array<std::uint64_t, kDoublesAtOnce> scaled;
  std::array<std::uint64_t, kDoublesAtOnce> places;
  std::array<std::uint64_t, kDoublesAtOnce> wholes;
  std::array<std::uint32_t, kGroups> eights;
  std::array<std::uint16_t, 2 * kGroups> fours;
  std::array<std::uint8_t, 4 * kGroups> twos;
  std::array<std::uint8_t, 8 * kGroups> ones;
  // NOLINTEND(cppcoreguidelines-pro-type-member-init)
  const std::size_t count = numbers.size();
  for (std::size_t i = 0; i < count; ++i) {
    const double magnitude =
        ShortestDecimal::covers(std::abs(numbers[i])) ? std::abs(numbers[i]) : 1;
    const ShortestDecimal decimal(magnitude);
    scaled[i] = decimal.scaled;
    places[i] = decimal.places;
    wholes[i] = static_cast<std::int64_t>(magnitude);
  }
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t last = std::min<std::size_t>(places[i], 16);
    const std::uint64_t fraction =
        (scaled[i] - (wholes[i] * kPowersOfTen[std::min<std::size_t>(places[i], 19)])) *
        kPowersOfTen[16 - last];
    const std::uint64_t front = fraction / kPowersOfTen[16];
    eights[4 * i] = static_cast<std::uint32_t>(wholes[i]);
    eights[(4 * i) + 1] = static_cast<std::uint32_t>(front);
    eights[(4 * i) + 2] =
        static_cast<std::uint32_t>((fraction / kPowersOfTen[8]) - (front * kPowersOfTen[8]));
    eights[(4 * i) + 3] = static_cast<std::uint32_t>(fraction % kPowersOfTen[8]);
  }
  halve<10'000>(eights.data(), 4 * count, fours.data());
  halve<100>(fours.data(), 8 * count, twos.data());
  halve<10>(twos.data(), 16 * count, ones.data());

  const auto up_to_last_nonzero = [](std::uint64_t word) {
    return 8 - (std::countl_zero(word) / 8);
  };
  for (std::size_t i = 0; i < count; ++i) {
    if (!ShortestDecimal::covers(std::abs(numbers[i]))) [[unlikely]] {
      ends[i] = out = any_float(out, numbers[i]);
      continue;
    }
    const auto [whole, padded_front, middle, back] =
        load<std::array<std::uint64_t, 4>>(&ones[32 * i]);
    const std::size_t extra = std::max<std::size_t>(places[i], 16) - 16;
    const std::uint64_t front = padded_front >> 32 >> (32 - (8 * extra));
    *out = '-';
    out += std::signbit(numbers[i]) ? 1 : 0;
    out = wholes[i] < kPowersOfTen[8] ? digits::write_separated(out, whole)
                                      : digits::write(out, wholes[i]);
    *out++ = '.';
    store(out, front | digits::kZeros);
    store(out + extra, middle | digits::kZeros);
    store(out + extra + 8, back | digits::kZeros);
    if (back != 0) {
      out += extra + 8 + up_to_last_nonzero(back);
    } else {
      out += std::max<std::size_t>(
          up_to_last_nonzero(front | 1),
          (extra + up_to_last_nonzero(middle)) * static_cast<int>(middle != 0));
    }
    ends[i] = out;
  }
}

}  // namespace

char* shortest(char* out, float number) { return any_float(out, number); }

char* shortest(char* out, double number) {
  print_doubles(out, {&number, 1}, &out);
  return out;
}

void shortest(char* out, std::span<const double> numbers, char** ends) {
  print_doubles(out, numbers, ends);
}

}  // namespace wherry::print
