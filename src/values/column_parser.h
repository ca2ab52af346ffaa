#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "core/batch.h"
#include "core/bytes.h"
#include "core/contract.h"
#include "values/evidence.h"
#include "values/parse_value.h"

namespace wherry {

/// How one column of text becomes values.
struct ParseRule {
  std::string column;
  Grammar grammar;
  /// Set if the type was inferred from this. A value that would change it breaks the guess.
  std::shared_ptr<const Evidence> inferred_from{};
  /// A value of doubtful spelling breaks the guess too, since later ones may settle it.
  bool spelling_guessed = false;
  /// Other files have decimal commas, and only a survey can tell whether `1.234` in this one
  /// agrees.
  bool borrows_commas = false;
};

/// The rule for a column of untyped text: its inferred type, or else the one requested. `column`
/// becomes what that delivers. `complete` says that the source has seen all of its values.
ParseRule bind_text_column(Column& column, const ColumnRequest& request, bool complete,
                           const Zone& zone);

/// Builds Arrow arrays from cells of valid UTF-8. Every text format parses through this.
class ColumnParser {
 public:
  explicit ColumnParser(const ParseRule& rule);

  /// Begins an array that will have this many rows.
  void start(std::int64_t rows);
  /// As `Evidence::add_typed_cell`. It may throw `GuessBroken`.
  void expect_typed_cells();
  /// Adds rows. One that cannot be read becomes NULL, with a fault; or `GuessBroken` is thrown.
  void parse(std::span<const Cell> cells, Faults& faults);
  Array finish();

 private:
  template <class Value, class Quick>
  void parse_fixed(std::span<const Cell> cells, Faults& faults, Quick quick);
  template <class Stored>
  void parse_decimals(std::span<const Cell> cells, Faults& faults);
  void parse_each(std::span<const Cell> cells, Faults& faults);
  void copy_text(std::span<const Cell> cells);
  void parse_carefully(Cell cell, std::int64_t row, Faults& faults);
  void check_guess(Cell cell);
  void check_evidence() const;
  /// `rows` has a bit for each row from `first_row` on.
  void set_nulls(std::int64_t first_row, std::uint64_t rows);

  const ParseRule& rule_;
  Inference guess_;
  Evidence evidence_;
  std::size_t width_;  // Of one value; 0 if that varies.
  char mark_;

  std::int64_t rows_ = 0;
  std::int64_t nulls_ = 0;
  std::size_t last_text_bytes_ = 0;
  Bytes validity_;
  Bytes values_;  // Fixed-width values, or the offsets into `text_`.
  Bytes text_;
};

}  // namespace wherry
