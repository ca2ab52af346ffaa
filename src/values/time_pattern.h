#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "values/calendar.h"

namespace wherry {

/// A way to write a time, given as a Joda pattern, or a strftime one if it holds `%`.
class TimePattern {
 public:
  /// Refuses letters that it does not know, and the usual slips such as `YYYY-MM-DD`.
  explicit TimePattern(std::string_view pattern);

  [[nodiscard]] std::optional<Moment> parse(std::string_view text) const;
  /// Parts that the moment lacks are printed as those of 1970-01-01 00:00 UTC.
  [[nodiscard]] std::string print(const Moment& moment) const;

 private:
  /// A run of one Joda letter, or literal text if `letter` is 0.
  struct Token {
    char letter = 0;
    std::size_t width = 0;
    std::string literal{};
  };

  void add_joda(std::string_view pattern);
  void add_strftime(std::string_view pattern);
  void add_literal(char c);
  void refuse_slips(std::string_view pattern) const;
  [[nodiscard]] bool has(std::string_view letters) const;

  std::vector<Token> tokens_;
};

}  // namespace wherry
