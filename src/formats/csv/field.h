#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/bytes.h"
#include "formats/csv/dialect.h"
#include "values/spelling.h"

namespace wherry::csv {

/// A field's value, without its quotes and escapes; nothing if text follows its closing quote. A
/// value that is not simply a part of `raw` is appended to `scratch`, which must have room for it.
std::optional<Cell> field_value(std::string_view raw, const Dialect& dialect, Bytes& scratch);

/// A record's last field, less the CR of a CRLF. Python on Windows is known to write two.
inline std::string_view without_returns(std::string_view field, const Dialect& dialect) {
  while (field.ends_with('\r') && dialect.terminator == "\n") {
    const std::string_view before = field.substr(0, field.size() - 1);
    std::size_t escapes = 0;
    for (auto rest = before; !dialect.escape.empty() && rest.ends_with(dialect.escape); ++escapes)
      rest.remove_suffix(dialect.escape.size());
    if (escapes % 2 == 1) break;
    field = before;
  }
  return field;
}

/// Ctrl-Z is how DOS marks the end of a file.
inline bool is_blank_line(std::string_view line) {
  return line.find_first_not_of(" \t\x1a") == std::string_view::npos;
}

/// A record taken apart the slow way, for looking at a few.
struct RawRecord {
  [[nodiscard]] bool is_blank() const;

  std::size_t begin = 0;
  std::size_t end = 0;  ///< Behind the terminator.
  std::vector<std::string_view> fields;
};

/// The first whole records of the text, less comments.
std::vector<RawRecord> raw_records(std::string_view text, const Dialect& dialect, std::size_t most);

}  // namespace wherry::csv
