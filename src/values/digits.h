#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "core/bytes.h"

// Decimal digits, eight at a time in one register. Every pointer here needs `kSlack` behind it.
namespace wherry::digits {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::uint64_t kEachByte = 0x0101010101010101;
inline constexpr std::uint64_t kZeros = '0' * kEachByte;

inline constexpr auto kPowersOfTen = [] {
  std::array<std::uint64_t, 20> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

/// The top bit of each byte that is above 9. Only the lowest such bit is to be relied on.
constexpr std::uint64_t non_digits(std::uint64_t values) {
  return (values | (values + (0x76 * kEachByte))) & (0x80 * kEachByte);
}

inline std::size_t run_of_up_to_eight(const char* text) {
  return std::countr_zero(non_digits(load<std::uint64_t>(text) ^ kZeros)) / 8;
}

/// The number whose digits are the eight bytes, the first in the lowest.
constexpr std::uint64_t combine(std::uint64_t values) {
  values = ((values * ((10 << 8) + 1)) >> 8) & 0x00ff00ff00ff00ff;
  values = ((values * ((100 << 16) + 1)) >> 16) & 0x0000ffff0000ffff;
  return (values * ((10000ULL << 32) + 1)) >> 32;
}

/// The reverse of `combine`, for a number below 100,000,000.
constexpr std::uint64_t separate(std::uint64_t number) {
  const std::uint64_t high = (number * 109'951'163) >> 40;
  const std::uint64_t fours = high | ((number - (high * 10'000)) << 32);
  const std::uint64_t hundreds = ((fours * 10486) >> 20) & 0x0000007f0000007f;
  const std::uint64_t twos = hundreds | ((fours - (hundreds * 100)) << 16);
  const std::uint64_t tens = ((twos * 103) >> 10) & 0x000f000f000f000f;
  return tens | ((twos - (tens * 10)) << 8);
}

/// Reads 1 to 19 digits, and adds bits to `wrong` if one is not a digit.
[[gnu::always_inline]] inline std::uint64_t read(const char* text, std::size_t count,
                                                 std::uint64_t& wrong) {
  const std::size_t odd = ((count - 1) % 8) + 1;
  const std::uint64_t first = (load<std::uint64_t>(text) ^ kZeros) << (64 - (8 * odd));
  wrong |= non_digits(first);
  std::uint64_t number = combine(first);
  for (std::size_t at = odd; at < count; at += 8) {
    const std::uint64_t eight = load<std::uint64_t>(text + at) ^ kZeros;
    wrong |= non_digits(eight);
    number = (number * kPowersOfTen[8]) + combine(eight);
  }
  return number;
}

/// Writes the last `count` digits, 1 to 8 of them, of a number below 100,000,000.
inline char* write_short(char* out, std::uint64_t number, std::size_t count) {
  store(out, (separate(number) | kZeros) >> (64 - (8 * count)));
  return out + count;
}

/// Writes a number of at most `count` digits, with zeros in front to make it that long.
inline char* write_padded(char* out, std::uint64_t number, std::size_t count) {
  if (count <= 8) return write_short(out, number, count);
  const std::uint64_t high = number / kPowersOfTen[8];
  if (count <= 16) {
    out = write_short(out, high, count - 8);
  } else {
    out = write_short(out, high / kPowersOfTen[8], count - 16);
    out = write_short(out, high % kPowersOfTen[8], 8);
  }
  return write_short(out, number % kPowersOfTen[8], 8);
}

inline std::size_t count(std::uint64_t number) {
  const auto at_least = static_cast<std::size_t>(std::bit_width(number | 1) * 1233) >> 12;
  return at_least + ((number | 1) >= kPowersOfTen[at_least] ? 1 : 0);
}

/// Writes the result of `separate`, without the zeros in front.
inline char* write_separated(char* out, std::uint64_t values) {
  const int zero_bits = std::countr_zero(values | (std::uint64_t{1} << 56)) & 56;
  store(out, (values | kZeros) >> zero_bits);
  return out + 8 - (zero_bits / 8);
}

inline char* write(char* out, std::uint64_t number) {
  if (number < kPowersOfTen[8]) return write_separated(out, separate(number));
  if (number >= kPowersOfTen[16]) return write_padded(out, number, count(number));
  return write_short(write_separated(out, separate(number / kPowersOfTen[8])),
                     number % kPowersOfTen[8], 8);
}

}  // namespace wherry::digits
