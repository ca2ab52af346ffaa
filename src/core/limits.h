#pragma once

#include <cstdint>

#include "core/bytes.h"

// What is refused as input, so that no file can take time or memory out of all proportion to its
// size. docs/files.md lists these.
namespace wherry::limit {

inline constexpr std::int64_t kRecordBytes = 256 * kMiB;
inline constexpr std::size_t kColumns = 100'000;
/// Lower, since a row of JSON can leave all the others out at no cost.
inline constexpr std::size_t kJsonColumns = 10'000;
inline constexpr int kNesting = 512;
inline constexpr std::int64_t kSharedStringBytes = 2048 * kMiB;

/// Compressed data may grow so many times, and by any factor up to `kFreeExpansion`.
inline constexpr std::int64_t kExpansion = 1000;
inline constexpr std::int64_t kFreeExpansion = 512 * kMiB;

}  // namespace wherry::limit
