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

/// Each step is a loop of its own. One value's steps depend on one another, so in a single loop the
/// processor would mostly wait; apart, it overlaps many values, and the digits are found in
/// vectors.
WHERRY_HOT void print_doubles(char* out, std::span<const double> numbers, char** ends) {
  using Words = std::array<std::uint64_t, kDoublesAtOnce>;
  // NOLINTBEGIN(cppcoreguidelines-pro-type-member-init): each is written before it is read.
  Words scaled;
  Words places;
  Words wholes;
  // The fraction is up to four `extra` places and then sixteen, however many it has.
  Words extra;
  Words front;
  Words middle;
  Words back;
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
    extra[i] = places[i] - last;
    front[i] = fraction / kPowersOfTen[16];
    middle[i] = (fraction / kPowersOfTen[8]) - (front[i] * kPowersOfTen[8]);
    back[i] = fraction % kPowersOfTen[8];
  }
  for (std::size_t i = 0; i < count; ++i) {
    front[i] = digits::separate_four(front[i]) >> (32 - (8 * extra[i]));
    middle[i] = digits::separate(middle[i]);
    back[i] = digits::separate(back[i]);
    scaled[i] = digits::separate(wholes[i]);
  }
  const auto up_to_last_nonzero = [](std::uint64_t word) {
    return 8 - (std::countl_zero(word) / 8);
  };
  for (std::size_t i = 0; i < count; ++i) {
    if (!ShortestDecimal::covers(std::abs(numbers[i]))) [[unlikely]] {
      ends[i] = out = any_float(out, numbers[i]);
      continue;
    }
    *out = '-';
    out += std::signbit(numbers[i]) ? 1 : 0;
    out = wholes[i] < kPowersOfTen[8] ? digits::write_separated(out, scaled[i])
                                      : digits::write(out, wholes[i]);
    *out++ = '.';
    store(out, front[i] | digits::kZeros);
    store(out + extra[i], middle[i] | digits::kZeros);
    store(out + extra[i] + 8, back[i] | digits::kZeros);
    if (back[i] != 0) {
      out += extra[i] + 8 + up_to_last_nonzero(back[i]);
    } else {
      out += std::max<std::size_t>(
          up_to_last_nonzero(front[i] | 1),
          (extra[i] + up_to_last_nonzero(middle[i])) * static_cast<int>(middle[i] != 0));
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
