#include "values/json_walk.h"

#include <fmt/format.h>

namespace wherry {

JsonKind JsonWalker::kind_of_rare_word(std::string_view word) {
  // They are not JSON, but Python writes them unless it is told not to.
  if (word == "NaN" || word == "Infinity" || word == "-Infinity") return JsonKind::number;
  throw BadJson(fmt::format("the row is not valid JSON: {} is no value", excerpt(word)));
}

std::string JsonWalker::describe(simdjson::error_code error) {
  const auto because = [](std::string_view why) {
    return fmt::format("the row is not valid JSON: {}", why);
  };
  switch (error) {
    case simdjson::UTF8_ERROR:
      return "the row is not valid in the file's encoding; name that with --in-encoding, such as "
             "windows-1252";
    case simdjson::UNCLOSED_STRING: return because("a string is never closed");
    case simdjson::UNESCAPED_CHARS: return because("a string holds a raw control character");
    case simdjson::STRING_ERROR: return because("a string has a wrong escape, or half a character");
    case simdjson::TRAILING_CONTENT: return because("more text follows its value");
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT: return because("it does not end with its bracket");
    default: return because("a comma, colon, quote or bracket is missing or out of place");
  }
}

void JsonWalker::too_deep() {
  throw BadJson(
      fmt::format("the row is nested deeper than the limit of {} levels", limit::kNesting));
}

}  // namespace wherry
