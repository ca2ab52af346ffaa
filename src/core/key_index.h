#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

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
    if (likely < keys_.size() && keys_[likely] == key) [[likely]] {
      return likely;
    }
    const auto found = numbers_.find(key);
    return found == numbers_.end() ? keys_.size() : found->second;
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::vector<std::string> keys_;
  std::unordered_map<std::string, std::size_t, Hash, std::equal_to<>> numbers_;
};

}  // namespace wherry
