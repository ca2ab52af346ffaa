#include "formats/csv/dialect.h"

#include <algorithm>

#include <simdutf.h>

#include "core/error.h"
#include "core/text.h"
#include "formats/csv/options.h"

namespace wherry::csv {
namespace {

struct Word {
  std::string_view name;
  std::string_view text;
};

constexpr std::array kWords{Word{"comma", ","},   Word{"semicolon", ";"}, Word{"tab", "\t"},
                            Word{"pipe", "|"},    Word{"space", " "},     Word{"lf", "\n"},
                            Word{"crlf", "\r\n"}, Word{"cr", "\r"},       Word{"\\t", "\t"},
                            Word{"\\n", "\n"},    Word{"\\r\\n", "\r\n"}, Word{"\\r", "\r"}};

std::optional<char> character(const Options& options, const Option& option) {
  const std::string given = options.text(option);
  if (given.empty() || given == "none") return std::nullopt;
  if (given.size() > 1) {
    refuse("{} takes one ASCII character or none, not {}", options.spelling(option),
           excerpt(given));
  }
  return given[0];
}

}  // namespace

std::string punctuation(const Options& options, const Option& option) {
  const std::string given = options.text(option);
  if (options.has(option) && given.empty()) refuse("{} is empty", options.spelling(option));
  const auto* word = std::ranges::find(kWords, to_lower(given), &Word::name);
  return word == kWords.end() ? given : std::string(word->text);
}

Dialect Dialect::from(const Options& options, char implied_delimiter) {
  Dialect dialect{.delimiter = punctuation(options, kDelimiter),
                  .terminator = punctuation(options, kTerminator),
                  .quote = character(options, kQuote),
                  .escape = options.text(kEscape),
                  .comment = options.text(kComment),
                  .trim = options.flag(kTrim),
                  .null_texts = options.list(kNullTexts)};
  if (dialect.delimiter.empty() && implied_delimiter != 0) dialect.delimiter = implied_delimiter;
  // Doubling is always understood.
  if (dialect.escape == "none" ||
      (dialect.escape.size() == 1 && dialect.escape[0] == dialect.quote))
    dialect.escape.clear();
  if (!simdutf::validate_ascii(dialect.escape.data(), dialect.escape.size()))
    refuse("{} takes ASCII characters, not {}", options.spelling(kEscape), excerpt(dialect.escape));
  if (options.text(kDialectIn) == "excel") dialect.flavor = Flavor::excel;
  if (options.text(kDialectIn) == "bcp") {
    dialect.flavor = Flavor::bcp;
    if (!options.has(kQuote)) dialect.quote.reset();
  }

  const auto holds = [](const std::string& text, std::optional<char> c) {
    return c && text.find(*c) != std::string::npos;
  };
  const std::string separators = dialect.delimiter + dialect.terminator;
  const std::string ends = dialect.terminator.empty() ? "\r\n" : dialect.terminator;
  if (holds(separators + dialect.escape, dialect.quote) ||
      separators.find_first_of(dialect.escape) != std::string::npos ||
      dialect.delimiter.find(ends) != std::string::npos || holds(dialect.delimiter, '\n')) {
    refuse("the delimiter, terminator, quote and escape must differ from one another");
  }
  return dialect;
}

std::string punctuation_name(std::string_view text) {
  const auto* word = std::ranges::find(kWords, text, &Word::text);
  return word == kWords.end() ? excerpt(text) : std::string(word->name);
}

}  // namespace wherry::csv
