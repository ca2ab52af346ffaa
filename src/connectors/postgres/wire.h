#pragma once

#include <bit>
#include <cstdint>

#include "core/bytes.h"
#include "values/calendar.h"

// PostgreSQL's binary forms are big-endian, and count time from 2000.
namespace wherry::postgres {

inline constexpr std::int32_t kEpochDays = 10'957;
inline constexpr std::int64_t kMicrosPerDay = kSecondsPerDay * 1'000'000;
inline constexpr std::int64_t kEpochMicros = kEpochDays * kMicrosPerDay;

inline constexpr std::uint16_t kNegativeNumeric = 0x4000;

template <class T>
T swapped(T value) {
  if constexpr (sizeof(T) == 2)
    return std::bit_cast<T>(__builtin_bswap16(std::bit_cast<std::uint16_t>(value)));
  if constexpr (sizeof(T) == 4)
    return std::bit_cast<T>(__builtin_bswap32(std::bit_cast<std::uint32_t>(value)));
  if constexpr (sizeof(T) == 8)
    return std::bit_cast<T>(__builtin_bswap64(std::bit_cast<std::uint64_t>(value)));
  return value;
}

template <class T>
T load_big(const char* from) {
  return swapped(load<T>(from));
}

template <class T>
char* store_big(char* to, T value) {
  store(to, swapped(value));
  return to + sizeof value;
}

}  // namespace wherry::postgres
