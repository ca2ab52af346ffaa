#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/text.h"
#include "values/calendar.h"
#include "values/digits.h"

namespace wherry {

/// Takes the parts of a date or time off the front of a text. A part that fails takes nothing.
class TextCursor {
 public:
  explicit TextCursor(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] char peek() const { return done() ? '\0' : rest_.front(); }
  [[nodiscard]] std::size_t digits_ahead() const {
    return std::ranges::find_if_not(rest_, is_digit) - rest_.begin();
  }

  bool skip(char c) { return skip(std::string_view(&c, 1)); }
  bool skip(std::string_view word) {
    if (!equal_ignoring_case(rest_.substr(0, word.size()), word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  std::optional<std::int64_t> number(std::size_t fewest, std::size_t most) {
    const std::size_t length = std::min(digits_ahead(), most);
    if (length < fewest) return std::nullopt;
    std::int64_t value = 0;
    for (const char digit : rest_.substr(0, length)) value = (value * 10) + (digit - '0');
    rest_.remove_prefix(length);
    return value;
  }

  /// The digits behind a decimal mark, as nanoseconds. Any beyond the ninth must be zeros.
  std::optional<std::int64_t> fraction() {
    const std::size_t length = std::min<std::size_t>(digits_ahead(), 9);
    const auto value = number(1, 9);
    if (!value) return std::nullopt;
    while (peek() == '0') skip('0');
    return *value * static_cast<std::int64_t>(digits::kPowersOfTen[9 - length]);
  }

  /// The place, from 1, of an English name or of its first three letters.
  std::optional<std::int64_t> name(std::span<const std::string_view> names) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (skip(names[i]) || skip(names[i].substr(0, 3))) return i + 1;
    }
    return std::nullopt;
  }

  /// `Z`, `UTC`, `+02`, `+0200` or `-03:30`, as seconds east of UTC.
  std::optional<std::int32_t> offset() {
    if (skip('Z') || skip("UTC") || skip("GMT")) return 0;
    TextCursor ahead = *this;
    const bool west = ahead.skip('-');
    if (!west && !ahead.skip('+')) return std::nullopt;
    const auto hours = ahead.number(2, 2);
    if (!hours || *hours > 23) return std::nullopt;
    std::int64_t seconds = *hours * 3600;
    for (const int weight : {60, 1}) {
      if (!ahead.skip(':') && ahead.digits_ahead() < 2) break;
      const auto part = ahead.number(2, 2);
      if (!part || *part > 59) return std::nullopt;
      seconds += *part * weight;
    }
    *this = ahead;
    return static_cast<std::int32_t>(west ? -seconds : seconds);
  }

 private:
  std::string_view rest_;
};

}  // namespace wherry
