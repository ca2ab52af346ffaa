#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "core/column.h"
#include "values/spelling.h"

namespace wherry {

struct Numeral;
struct Moment;

/// What a column of text turns out to be.
struct Inference {
  ValueType type;
  Spelling spelling{};
  bool final = false;  ///< No further value can change the type.
  std::string doubt{};
};

/// All that matters about the values of an untyped column. It depends only on which values were
/// seen, not on their order or their split, so any number of threads reach the same type.
class Evidence {
 public:
  /// What the user or the file as a whole says of its columns.
  struct Hints {
    Spelling declared{};
    bool empty_is_blank = false;  ///< Every field is quoted, so `""` may be a missing number.
    bool semicolons = false;      ///< They part the fields, as where the comma is the decimal mark.
    bool decimal_commas = false;  ///< Another column has them, so `1.234.567` is a number.
    bool point_in_doubt = false;  ///< The file may well group thousands with points.
    bool exported = false;      ///< A server wrote it: no number is grouped, and `0x` starts bytes.
    bool only_numbers = false;  ///< So none is a code, as `1e5` might be.
    bool typed_cells = false;   ///< Cells have types, and a column of nothing but text stays text.
    DecimalMark mark_of_texts = DecimalMark::unknown;  ///< In such a column.
    bool operator==(const Hints&) const = default;
  };

  Evidence() = default;
  explicit Evidence(Hints hints) : hints_(hints) {}

  /// Takes in a value that is not NULL.
  void add(Cell cell);
  /// The same without shortcuts, and so for text that has no `kSlack` behind it.
  void add_carefully(Cell cell);
  /// Takes in that the file itself says of some value that it is no text.
  void add_typed_cell();
  void merge(const Evidence& other);
  /// For the same column of another file, whose conventions may differ.
  void merge_other_file(const Evidence& other);
  /// Lets the columns of one file tell about one another.
  static void share_hints(std::span<Evidence> columns);

  [[nodiscard]] Inference infer() const;
  /// The conventions of those values that are numbers or dates, whatever the others are.
  [[nodiscard]] Spelling spelling() const;
  [[nodiscard]] bool only_nulls() const { return seen_ == 0; }
  /// It is a column of numbers, some of which have a comma that can only be the decimal mark.
  [[nodiscard]] bool has_decimal_commas() const;
  /// No number has more digits than every double keeps.
  [[nodiscard]] bool fits_double() const;
  /// Some value is nothing but text. More values can then tell only about the spelling.
  [[nodiscard]] bool surely_text() const;
  /// Some value can be read in two ways, and no other has shown which.
  [[nodiscard]] bool spelling_in_doubt() const;

  bool operator==(const Evidence&) const = default;

 private:
  /// What the numbers are like if one particular character is the decimal mark.
  struct Numbers {
    void add(const Numeral& number);
    void merge(const Numbers& other);
    [[nodiscard]] ArrowType type() const;
    bool operator==(const Numbers&) const = default;

    std::uint32_t seen = 0;
    int integer_digits = 0;
    int scale = 0;
  };

  bool add_quickly(Cell cell);
  bool add_number(Cell cell);
  bool add_moment(Cell cell);
  bool add_marked(Cell cell);
  [[nodiscard]] Inference infer_from_text() const;
  [[nodiscard]] Inference infer_number() const;
  [[nodiscard]] Inference infer_moment() const;

  Hints hints_;
  std::uint32_t seen_ = 0;
  using Word = std::array<char, 16>;
  Word word_{};  // A short text such as n/a or Total, to show why a column is not typed.
  Numbers with_point_;
  Numbers with_comma_;
};

/// Gives a column the type that its evidence points to. Unless `complete`, that is a guess.
void apply_evidence(Column& column, const Evidence& evidence, bool complete);

}  // namespace wherry
