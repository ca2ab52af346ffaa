#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "formats/csv/scanner.h"

// Compiled once for each instruction set, and chosen at run time. Texts need `kSlack` behind them.
namespace wherry::csv {

/// `scan` for a simple dialect, 64 bytes at a time.
void scan_vectorised(std::string_view text, const Dialect& dialect, FieldIndex& index);

std::int64_t count_byte(std::string_view text, char byte);

/// Bytes to look for. A shorter list is filled up with repeats.
using ByteSet = std::array<char, 8>;

/// Sets `bitmap` to a bit for each byte of the text, and returns whether any is in the set.
bool mark_bytes(std::string_view text, const ByteSet& set, Bytes& bitmap);

}  // namespace wherry::csv
