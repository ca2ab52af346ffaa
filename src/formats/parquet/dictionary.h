#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/bytes.h"

namespace wherry::parquet_format {

/// Text with its first 16 bytes at hand, so that most comparisons need not look at the rest.
struct TextKey {
  /// The text needs `kSlack` behind it.
  explicit TextKey(std::string_view value) : size(value.size()), text(value.data()) {
    static constexpr std::array<std::uint64_t, 4> kOnesThenZeros{~0ULL, ~0ULL, 0, 0};
    const char* mask =
        reinterpret_cast<const char*>(kOnesThenZeros.data()) + 16 - std::min<std::size_t>(size, 16);
    front = load<std::uint64_t>(text) & load<std::uint64_t>(mask);
    more = load<std::uint64_t>(text + 8) & load<std::uint64_t>(mask + 8);
  }

  [[nodiscard]] std::string_view view() const { return {text, size}; }

  bool operator==(const TextKey& other) const {
    if (((front ^ other.front) | (more ^ other.more) | (size ^ other.size)) != 0) return false;
    // Up to 24 bytes, the last eight cover the rest; and in shorter text they are not looked at.
    const std::size_t last = std::max<std::size_t>(size, 16) - 8;
    const std::uint64_t differs =
        load<std::uint64_t>(text + last) ^ load<std::uint64_t>(other.text + last);
    if ((differs & -static_cast<std::uint64_t>(size > 16)) != 0) return false;
    return size <= 24 || view() == other.view();
  }

  std::uint64_t front;
  std::uint64_t more;
  std::size_t size;
  const char* text;
};

inline std::uint64_t mix(std::uint64_t a, std::uint64_t b) {
  const auto product =
      static_cast<unsigned __int128>(a ^ 0x9e3779b97f4a7c15) * (b ^ 0xd1b54a32d192ed03);
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

inline std::uint64_t hash_of(std::uint64_t key) { return mix(key, 0); }

inline std::uint64_t hash_of(const TextKey& key) {
  const auto last = load<std::uint64_t>(key.text + std::max<std::size_t>(key.size, 16) - 8);
  std::uint64_t hash =
      mix(key.front + (last & -static_cast<std::uint64_t>(key.size > 16)), key.more + key.size);
  for (std::size_t at = 16; at + 8 < key.size; at += 8)
    hash = mix(hash, load<std::uint64_t>(key.text + at));
  return hash;
}

/// Numbers the distinct keys in the order in which they come, up to a limit.
template <class Key>
class Dictionary {
 public:
  void reset(std::size_t most_entries) {
    entries_.clear();
    limit_ = most_entries;
    resize(1024);
  }

  [[gnu::always_inline]] std::uint32_t index_of(const Key& key) {
    const std::uint32_t* const slots = slots_.template as<std::uint32_t>();
    for (std::size_t slot = hash_of(key) & mask_;; slot = (slot + 1) & mask_) {
      const std::uint32_t index = slots[slot];
      if (index == kFree) [[unlikely]] {
        return add(key, slot);
      }
      if (entries_[index] == key) [[likely]] {
        return index;
      }
    }
  }

  [[nodiscard]] const std::vector<Key>& entries() const { return entries_; }

  /// Whether to go on after so many values. A column of mostly new values is given up early.
  [[nodiscard]] bool is_promising(std::size_t values_seen) const {
    constexpr std::size_t kFairSample = 2048;
    return entries_.size() <= limit_ &&
           (values_seen < kFairSample || entries_.size() * 100 < values_seen * 97);
  }

 private:
  static constexpr std::uint32_t kFree = ~std::uint32_t{0};

  [[gnu::noinline]] std::uint32_t add(const Key key, std::size_t slot) {
    const auto index = static_cast<std::uint32_t>(entries_.size());
    slots_.template as<std::uint32_t>()[slot] = index;
    entries_.push_back(key);
    // Sparse, because each collision is a mispredicted branch.
    if (entries_.size() * 4 > mask_) resize((mask_ + 1) * 4);
    return index;
  }

  void resize(std::size_t count) {
    auto* const slots = slots_.template reset_as<std::uint32_t>(count);
    std::fill_n(slots, count, kFree);
    mask_ = count - 1;
    for (std::uint32_t index = 0; index < entries_.size(); ++index) {
      std::size_t slot = hash_of(entries_[index]) & mask_;
      while (slots[slot] != kFree) slot = (slot + 1) & mask_;
      slots[slot] = index;
    }
  }

  Bytes slots_;
  std::size_t mask_ = 0;
  std::size_t limit_ = 0;
  std::vector<Key> entries_;
};

}  // namespace wherry::parquet_format
