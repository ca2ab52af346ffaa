#include <nlohmann/json.hpp>

#include "core/limits.h"
#include "formats/csv/csv.h"
#include "formats/json/json.h"
#include "formats/sqlcmd/sqlcmd.h"
#include "harness.h"
#include "storage/encoding.h"
#include "values/json_text.h"

namespace wherry::fuzz {
namespace {

/// Whether the two parsers are meant to agree. The other takes a mark, ends at a NUL, nests without
/// limit, and refuses NaN, Infinity and numbers beyond a double.
bool is_common_ground(std::string_view text) {
  const auto has = [&](std::string_view word) { return text.find(word) != std::string_view::npos; };
  if (text.starts_with(kByteOrderMark) || has({"\0", 1}) || has("NaN") || has("Infinity"))
    return false;
  if (std::ranges::count(text, '[') + std::ranges::count(text, '{') >= limit::kNesting)
    return false;
  try {
    std::ignore = nlohmann::json::parse(text);
  } catch (const nlohmann::json::exception& error) {
    constexpr int kNumberOverflow = 406;
    return error.id != kNumberOverflow;
  }
  return true;
}

void check_json_text(std::string_view text) {
  const bool valid = is_json(text);
  if (is_common_ground(text))
    require(valid == nlohmann::json::accept(text), "is_json agrees with another parser");
  if (!valid) return;
  Bytes out;
  out.room(2 * text.size());
  require(is_json(append_compact_json(Bytes(text).view(), out)), "compact JSON is JSON");
}

}  // namespace

void csv(Case& given) {
  Settings settings;
  given.maybe_set(settings, "delimiter", {"comma", "semicolon", "tab", "space", "||", "§"});
  given.maybe_set(settings, "quote", {"\"", "'", "none"});
  given.maybe_set(settings, "escape", {"\\", "~~"});
  given.maybe_set(settings, "terminator", {"lf", "crlf", "cr", "|\n", "@@"});
  given.maybe_set(settings, "comment", {"#", "//"});
  given.maybe_set(settings, "skip-rows", {"0", "1", "3"});
  given.maybe_set(settings, "header", {"false"});
  given.maybe_set(settings, "null-text", {"NULL", "\\N"});
  given.maybe_set(settings, "trim", {"true"});
  given.maybe_set(settings, "pad-rows", {"true"});
  given.maybe_set(settings, "empty-rows", {"keep", "skip"});
  given.maybe_set(settings, "decimal-mark", {"point", "comma"});
  given.maybe_set(settings, "date-order", {"day-first", "month-first"});
  given.maybe_set(settings, "dialect", {"excel", "bcp"});
  const Format format = given.flag() ? wherry::csv::tsv_format() : wherry::csv::csv_format();
  read_table(given, format, given.content(), settings);
}

void sqlcmd(Case& given) {
  Settings settings;
  given.maybe_set(settings, "delimiter", {"#", ",", " ", "||"});
  given.maybe_set(settings, "header", {"false"});
  read_table(given, wherry::sqlcmd::format(), given.content(), settings);
}

void json(Case& given) {
  check_json_text(given.content());
  const Format format = given.flag() ? wherry::json::lines_format() : wherry::json::json_format();
  const char* const pointer = given.pick({"", "", "", "/a", "/a/1/b", "/0"});
  read_table(given, format, given.content(), {}, pointer);
}

/// JSON is always sampled, so only rows that come behind the sample can break a guess. This is a
/// target of its own because it is slow.
void late_json(Case& given) {
  const std::string row = R"({"a":1,"b":"2030-04-03","c":[1.5],"d":{"e":null}})";
  std::string rows;
  for (int i = 0; i < 256; ++i) rows += row + std::string(3 * kKiB, ' ') + '\n';
  read_table(given, wherry::json::lines_format(), rows.append(given.content()), {});
}

}  // namespace wherry::fuzz
