#pragma once

#include <string_view>

#include "core/text.h"
#include "values/numeral.h"

// A spreadsheet runs a field that starts with one of a few signs, unless an apostrophe precedes it.
namespace wherry::csv {

/// Apostrophes are passed over, so that a text which has its own can be told from a guarded one.
inline bool needs_guard(std::string_view text) {
  const std::size_t first = text.find_first_not_of("' ");
  if (first == std::string_view::npos) return false;
  if (std::string_view("=+-@\t\r\n").find(text[first]) == std::string_view::npos) return false;
  const bool negative_number = text.size() > 1 && text[0] == '-' && is_digit(text.back()) &&
                               (Numeral::scan(text, '.') || Numeral::scan(text, ','));
  return !negative_number;
}

inline std::string_view without_guard(std::string_view text) {
  return text.starts_with('\'') && needs_guard(text.substr(1)) ? text.substr(1) : text;
}

}  // namespace wherry::csv
