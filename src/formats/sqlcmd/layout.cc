#include "formats/sqlcmd/layout.h"

#include <algorithm>

#include <simdutf.h>

#include "core/error.h"
#include "core/limits.h"
#include "core/names.h"
#include "core/text.h"
#include "formats/csv/dialect.h"
#include "formats/options.h"
#include "storage/encoding.h"
#include "values/byte_search.h"
#include "values/parse_value.h"
#include "values/table_shape.h"

namespace wherry::sqlcmd {
namespace {

constexpr auto kNowhere = std::string_view::npos;

/// The bytes of so many characters; `kNowhere` if the text has fewer.
std::size_t bytes_of(std::size_t characters, std::string_view text) {
  std::size_t at = 0;
  for (; characters > 0 && at < text.size(); --characters) {
    ++at;
    while (at < text.size() && (text[at] & 0xc0) == 0x80) ++at;
  }
  return characters == 0 ? at : kNowhere;
}

void split_at(std::string_view separator, std::string_view row,
              std::vector<std::string_view>& fields) {
  fields.clear();
  for (std::size_t end = 0; !separator.empty() && (end = row.find(separator)) != kNowhere;) {
    fields.push_back(row.substr(0, end));
    row.remove_prefix(end + separator.size());
  }
  fields.push_back(row);
}

std::string_view without_padding(std::string_view field) {
  // Numbers and times stand on the right, and text on the left.
  if (const std::string_view bare = trim(field); is_token(bare) && !field.ends_with(' '))
    return bare;
  return field.substr(0, field.find_last_not_of(' ') + 1);
}

/// Takes the separator and the widths from the line under the header, if it is that line.
bool read_dashes(std::string_view line, Layout& layout) {
  const std::string_view behind = line.substr(std::min(line.find_first_not_of('-'), line.size()));
  const std::string_view separator = behind.substr(0, behind.find('-'));
  std::vector<std::string_view> runs;
  split_at(separator, line, runs);
  if (runs.size() > 1 && runs.back().empty()) return false;
  if (!line.starts_with('-') ||
      std::ranges::any_of(runs, [](auto run) { return run.find_first_not_of('-') != kNowhere; }))
    return false;
  layout.separator = separator;
  layout.dashes = line;
  for (const std::string_view run : runs) layout.widths.push_back(run.size());
  return true;
}

void read_header(Lines& lines, Layout& layout, const std::string& file) {
  constexpr std::int64_t kMostMessages = 200;
  std::int64_t messages = 0;
  for (auto line = lines.next(); !line || lines.number() == 1 || !read_dashes(*line, layout);
       line = lines.next()) {
    if (!line || lines.number() > kMostMessages) {
      fail(
          "{} has no header with a line of dashes under it, as sqlcmd writes; for an export that "
          "was made with -h -1, give --in-header false",
          file);
    }
    messages += layout.header.empty() ? 0 : 1;
    layout.header = *line;
  }
  layout.data_line = lines.number() + 1;
  if (messages > 0)
    layout.notes.push_back(
        fmt::format("skipped {} above the header", counted(messages, "message")));
  if (!simdutf::validate_utf8(layout.header.data(), layout.header.size()))
    fail("{}: the header {}", file, explain_encoding(layout.header));

  std::vector<std::string_view> names;
  if (!layout.slice(layout.header, names)) split_at(layout.separator, layout.header, names);
  if (names.size() != layout.widths.size()) {
    lines.broken(fmt::format("the header has {}, but the dashes under it make {}",
                             counted(std::ssize(names), "name"), layout.widths.size()));
  }
  for (const std::string_view name : names) layout.names.emplace_back(trim(name));
  // Names that fill their widths are no sign either way, so the rows may have to tell.
  if (std::ranges::any_of(names, [](auto name) { return name.ends_with(' '); })) return;
  bool spaced = false;
  for (int rows = 0; rows < 20; ++rows) {
    const auto line = lines.next();
    if (!line || line->empty()) break;
    if (!layout.slice(*line, names)) return layout.widths.clear();
    spaced |= std::ranges::any_of(names, [](auto field) { return trim(field) != field; });
  }
  if (!spaced) layout.widths.clear();
}

void look_at_ends(Input& input, Layout& layout) {
  constexpr std::int64_t kLinesToLookAt = 1000;
  Lines lines(input);
  std::vector<std::string_view> fields;
  std::array<bool, 2> values{};
  std::array<bool, 2> texts{};
  while (const auto line = lines.next()) {
    if (lines.number() < layout.data_line) continue;
    layout.split(*line, fields);
    if (layout.names.empty()) layout.names.resize(fields.size());
    for (std::size_t end = 0; end < 2 && fields.size() == layout.names.size(); ++end) {
      const std::string_view field = end == 0 ? fields.front() : fields.back();
      if (field != "NULL") (is_token(field) ? values : texts)[end] = true;
    }
    if (lines.number() > layout.data_line + kLinesToLookAt) break;
  }
  layout.first_is_token = values[0] && !texts[0];
  layout.last_is_token = values[1] && !texts[1];
}

}  // namespace

bool is_token(std::string_view field) {
  constexpr std::size_t kGuidSize = 36;
  const bool guid = field.size() == kGuidSize && std::ranges::count(field, '-') == 4 &&
                    field.find_first_not_of("0123456789abcdefABCDEF-") == kNowhere;
  return field == "NULL" || guid || looks_like_value(field) || is_hex_literal(field);
}

bool Layout::slice(std::string_view row, std::vector<std::string_view>& fields) const {
  fields.clear();
  for (const std::size_t width : widths) {
    const std::size_t size = bytes_of(width, row);
    // An editor may have trimmed the end of the line.
    if (fields.size() + 1 == widths.size()) {
      fields.push_back(row);
      return size == kNowhere || size == row.size();
    }
    if (size == kNowhere || !row.substr(size).starts_with(separator)) break;
    fields.push_back(row.substr(0, size));
    row.remove_prefix(size + separator.size());
  }
  return false;
}

void Layout::split(std::string_view row, std::vector<std::string_view>& fields) const {
  if (!slice(row, fields)) split_at(separator, row, fields);
  if (!widths.empty()) std::ranges::transform(fields, fields.begin(), without_padding);
}

std::size_t Layout::separators_in(std::string_view line) const {
  if (widths.empty() && separator.size() == 1) return count_byte(line, separator[0]);
  std::vector<std::string_view> fields;
  if (!slice(line, fields)) split_at(separator, line, fields);
  return fields.size() - 1;
}

Layout find_layout(Input& input, const Options& options) {
  Layout layout{.has_header = options.text(kHeaderIn) != "false"};
  const std::string given = csv::punctuation(options, kSeparator);
  if (layout.has_header) {
    Lines lines(input);
    read_header(lines, layout, input.name());
    if (!given.empty() && !layout.separator.empty() && given != layout.separator) {
      fail("{} is separated by {}, and not by {}", input.name(), excerpt(layout.separator),
           excerpt(given));
    }
  } else {
    layout.separator = given.empty() ? "#" : given;
  }
  look_at_ends(input, layout);
  if (layout.names.size() > limit::kColumns)
    fail("{} has more than the limit of {}", input.name(), counted(limit::kColumns, "column"));
  const auto changes = make_names_unique(layout.names);
  if (layout.has_header) layout.notes.insert(layout.notes.end(), changes.begin(), changes.end());
  return layout;
}

}  // namespace wherry::sqlcmd
