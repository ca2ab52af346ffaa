#pragma once

#include <bit>
#include <cstdint>

#include "values/digits.h"

namespace wherry {

/// The shortest decimal that reads back as a double, and of those the nearest: `scaled` over ten to
/// the `places`, with zeros at the end.
///
/// For doubles of everyday size this takes one exact multiplication, where a general algorithm has
/// to approximate.
struct ShortestDecimal {
  static constexpr auto kPowersOfFive = [] {
    std::array<std::uint64_t, 21> powers{1};
    for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 5;
    return powers;
  }();

  static bool covers(double magnitude) { return magnitude >= 1e-4 && magnitude < 0x1p52; }

  explicit ShortestDecimal(double magnitude) {
    constexpr std::uint64_t kHiddenBit = std::uint64_t{1} << 52;
    const auto bits = std::bit_cast<std::uint64_t>(magnitude);
    const std::uint64_t binary_places = 1075 - (bits >> 52);
    // Just enough places that the last digit is finer than the gap between doubles.
    places = ((binary_places * 78'913) >> 18) + 1;

    // In units of 2^-shift of that digit, the value and the gap are both whole numbers.
    const std::uint64_t shift = (binary_places - places) % 64;
    const std::uint64_t gap = kPowersOfFive[places];
    const std::uint64_t digit = std::uint64_t{1} << shift;
    const auto exact = static_cast<unsigned __int128>((bits % kHiddenBit) + kHiddenBit) * gap;
    const auto below = static_cast<std::uint64_t>(exact >> shift);
    const std::uint64_t rest = static_cast<std::uint64_t>(exact) & (digit - 1);

    // A multiple of ten within half a gap is shorter. There is at most one, and as the gap is odd,
    // none lies just on the edge. All of this is arithmetic: no outcome is likelier than another.
    const std::uint64_t last = below % 10;
    const std::uint64_t past_ten = (last << shift) + rest;
    const std::uint64_t down = 2 * past_ten < gap ? 1 : 0;
    const std::uint64_t up = 2 * ((10 * digit) - past_ten) < gap ? 1 : 0;
    const std::uint64_t nearest = last + ((2 * rest) + (below % 2) > digit ? 1 : 0);
    scaled = below - last + (10 * up) + (nearest & ((down | up) - 1));
  }

  std::uint64_t scaled;
  std::size_t places;  ///< 1 to 20.
};

}  // namespace wherry
