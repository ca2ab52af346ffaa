#include "formats/csv/field.h"

#include <algorithm>

#include "core/text.h"
#include "formats/csv/formula_guard.h"
#include "formats/csv/scanner.h"

namespace wherry::csv {
namespace {

char unescaped(std::string_view escape, char c) {
  constexpr std::string_view kLetters = "nrt0";
  constexpr std::array kMeanings{'\n', '\r', '\t', '\0'};
  const std::size_t letter = escape == "\\" ? kLetters.find(c) : std::string_view::npos;
  return letter == std::string_view::npos ? c : kMeanings[letter];
}

std::optional<Cell> unescape(std::string_view rest, bool quoted, const Dialect& dialect,
                             Bytes& scratch) {
  constexpr auto kNowhere = std::string_view::npos;
  const std::size_t start = scratch.size();
  for (;;) {
    const std::size_t quote = quoted && dialect.quote ? rest.find(*dialect.quote) : kNowhere;
    const std::size_t escape =
        dialect.escape.empty() ? kNowhere : rest.substr(0, quote).find(dialect.escape);
    const std::size_t at = std::min(quote, escape);
    if (at == kNowhere && quoted) return std::nullopt;
    const std::string_view plain = rest.substr(0, at);
    const std::size_t mark = at == quote ? 1 : dialect.escape.size();
    const bool goes_on = at != kNowhere && at + mark < rest.size();
    if (!goes_on || (at == quote && rest[at + 1] != rest[at])) {
      if (goes_on && !trim(rest.substr(at + 1)).empty()) return std::nullopt;
      if (scratch.size() == start) return plain;
      scratch.append(plain);
      return scratch.view().substr(start);
    }
    scratch.append(plain);
    scratch.append(unescaped(rest.substr(at, mark), rest[at + mark]));
    rest.remove_prefix(at + mark + 1);
  }
}

std::optional<Cell> unquoted(std::string_view raw, const Dialect& dialect, Bytes& scratch) {
  if (dialect.trim) raw = trim(raw);
  if (!raw.empty() && raw.front() == dialect.quote) {
    return unescape(raw.substr(1), /*quoted=*/true, dialect, scratch);
  }
  const auto& nulls = dialect.null_texts;
  if (nulls.empty() ? raw.empty() : std::ranges::find(nulls, raw) != nulls.end()) return Cell();
  return dialect.escape.empty() ? raw : unescape(raw, /*quoted=*/false, dialect, scratch);
}

}  // namespace

std::optional<Cell> field_value(std::string_view raw, const Dialect& dialect, Bytes& scratch) {
  const auto value = unquoted(raw, dialect, scratch);
  if (!value || dialect.flavor == Flavor::plain) return value;
  if (dialect.flavor == Flavor::excel) return without_guard(*value);
  return *value == std::string_view("\0", 1) ? value->substr(1) : value;
}

bool RawRecord::is_blank() const { return fields.size() == 1 && is_blank_line(fields[0]); }

std::vector<RawRecord> raw_records(std::string_view text, const Dialect& dialect,
                                   std::size_t most) {
  FieldIndex index;
  scan(text, dialect, index);
  std::vector<RawRecord> records;
  std::size_t at = 0;
  std::size_t field = 0;
  for (const std::uint32_t record_end : index.record_ends()) {
    if (records.size() == most) break;
    RawRecord record{.begin = at};
    record.fields.reserve(record_end - field);
    for (; field < record_end; ++field) {
      const std::size_t end = index.field_ends()[field];
      record.fields.push_back(text.substr(at, end - at));
      at = end + (field + 1 < record_end ? dialect.delimiter : dialect.terminator).size();
    }
    record.end = at;
    record.fields.back() = without_returns(record.fields.back(), dialect);
    if (dialect.comment.empty() || !text.substr(record.begin).starts_with(dialect.comment)) {
      records.push_back(std::move(record));
    }
  }
  return records;
}

}  // namespace wherry::csv
