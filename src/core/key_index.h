#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/bytes.h"

namespace wherry {

/// Numbers the keys of objects in the order in which they were first met.
class KeyIndex {
 public:
  [[nodiscard]] std::size_t size() const { return keys_.size(); }
  [[nodiscard]] const std::string& operator[](std::size_t number) const { return keys_[number]; }

  void add(std::string_view key) {
    numbers_.emplace(key, keys_.size());
    keys_.emplace_back(key);
  }

  /// `size()` for an unknown key. Objects mostly have their keys in one order, so the caller can
  /// tell which one is `likely`.
  [[nodiscard]] std::size_t find(std::string_view key, std::size_t likely) const {
    return likely < keys_.size() && equal(keys_[likely], key) ? likely : look_up(key);
  }

 private:
  /// Keys are short, and a call to `memcmp` would cost more than comparing them.
  static bool equal(std::string_view a, std::string_view b) {
    const std::size_t size = a.size();
    const auto equal_at = [&]<class Word>(std::size_t at, Word /*of_this_size*/) {
      return load<Word>(a.data() + at) == load<Word>(b.data() + at);
    };
    const auto equal_ends = [&](auto word) {
      return equal_at(0, word) && equal_at(size - sizeof word, word);
    };
    if (size != b.size()) return false;
    if (size > 16 || size < 2) return a == b;
    if (size >= 8) return equal_ends(std::uint64_t());
    return size >= 4 ? equal_ends(std::uint32_t()) : equal_ends(std::uint16_t());
  }

  [[nodiscard, gnu::noinline]] std::size_t look_up(std::string_view key) const {
    const auto found = numbers_.find(key);
    return found == numbers_.end() ? keys_.size() : found->second;
  }

  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::vector<std::string> keys_;
  std::unordered_map<std::string, std::size_t, Hash, std::equal_to<>> numbers_;
};

}  // namespace wherry
