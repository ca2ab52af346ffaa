#pragma once

#include <span>
#include <string_view>

#include "formats/csv/dialect.h"
#include "values/byte_search.h"
#include "values/spelling.h"

namespace wherry::csv {

/// Quotes or escapes the values that would otherwise be read back differently.
class Quoter {
 public:
  enum class Scope : std::uint8_t {
    as_needed,
    /// Also what could mislead a reader that has to find the delimiter: for names, and lone
    /// columns.
    cautious,
    all,
  };

  Quoter(const Dialect& dialect, Scope scope);

  /// Swaps the cells that need it for protected ones, which hold until the next call. `extent` is
  /// as `ColumnPrinter` gives it; `null` is the cell that stands for NULL.
  void protect(std::span<Cell> cells, std::string_view extent, Cell null, Bytes& storage);

  /// Whether numbers and times can be passed over: none of their characters means anything here.
  [[nodiscard]] bool spares_tokens() const { return spares_tokens_; }
  /// Whether the value can be written at all, which is in doubt only when quoting is off.
  [[nodiscard]] bool can_write(std::string_view value) const;

  void append_protected(std::string_view value, Bytes& out) const;
  [[nodiscard]] bool is_special(char c) const;

 private:
  [[nodiscard]] bool reads_as_null(std::string_view value) const { return value == null_text_; }

  /// The most that values with so many bytes in all can grow to.
  [[nodiscard]] std::size_t longest(std::size_t bytes, std::size_t values) const;

  const Dialect& dialect_;
  Scope scope_;
  std::string null_text_;
  ByteSet specials_{};
  bool spares_tokens_;
  ByteMarks marks_;
};

}  // namespace wherry::csv
