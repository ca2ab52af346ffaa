#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/options.h"

namespace wherry::csv {

/// The program whose habits a file follows.
enum class Flavor : std::uint8_t {
  plain,
  excel,  ///< An apostrophe stands before text that would run as a formula.
  bcp,    ///< Empty text is one NUL.
};

/// The punctuation of a delimited file.
struct Dialect {
  /// What the options say; `implied_delimiter` is 0 if the format's name implies none. The
  /// delimiter or terminator is empty if nothing says what it is.
  static Dialect from(const Options& options, char implied_delimiter);

  /// Whether the vector scanner can read it.
  [[nodiscard]] bool is_simple() const {
    return delimiter.size() == 1 && terminator.size() == 1 && escape.empty() && comment.empty() &&
           !trim;
  }
  [[nodiscard]] bool escapes_at(std::string_view text, std::size_t at) const {
    return !escape.empty() && text[at] == escape[0] && text.substr(at).starts_with(escape);
  }
  /// What ends a line, for counting them: that is not the terminator if it is, say, `|~|`.
  [[nodiscard]] char line_end() const { return terminator == "\r" ? '\r' : '\n'; }

  std::string delimiter;
  /// In reading, `\n` takes any `\r` before it too.
  std::string terminator;
  std::optional<char> quote = '"';
  std::string escape{};
  std::string comment{};
  bool trim = false;
  /// Unquoted fields that are NULL. If there are none, the empty field is.
  std::vector<std::string> null_texts{};
  Flavor flavor = Flavor::plain;
};

/// What an option such as the delimiter stands for; empty if it is not given.
std::string punctuation(const Options& options, const Option& option);

/// The word that the options use for a delimiter or terminator, or else the text in quotes.
std::string punctuation_name(std::string_view text);

}  // namespace wherry::csv
