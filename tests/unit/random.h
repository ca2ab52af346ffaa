#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <string_view>

namespace wherry {

/// Seeded, so that a failure repeats.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }
  std::int64_t between(std::int64_t least, std::int64_t most) {
    return std::uniform_int_distribution(least, most)(engine_);
  }
  bool one_in(int count) { return between(1, count) == 1; }
  double fraction() { return std::generate_canonical<double, 53>(engine_); }

  std::string text(std::string_view alphabet, std::int64_t shortest, std::int64_t longest) {
    std::string text(between(shortest, longest), ' ');
    for (char& c : text) c = alphabet[between(0, std::ssize(alphabet) - 1)];
    return text;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace wherry
