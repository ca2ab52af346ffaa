#pragma once

#include <cstdint>
#include <span>

// The shortest text that reads back as the same float, laid out as Python does it: `0.1`, `25.0`,
// `1e-07`, and also `NaN` and `Infinity`. Each writes at `out`, which needs `kSlack` beyond the
// text.
namespace wherry::print {

char* shortest(char* out, float number);
char* shortest(char* out, double number);

inline constexpr std::size_t kDoublesAtOnce = 64;

/// Prints up to `kDoublesAtOnce` end to end, and sets `ends` to where each one ends.
void shortest(char* out, std::span<const double> numbers, char** ends);

}  // namespace wherry::print
