#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/cell_source.h"
#include "formats/excel/table_finder.h"

namespace wherry::excel {

inline constexpr Option kErrors{
    .name = "errors",
    .kind = Option::Kind::choice,
    .value = "null|text|reject",
    .fallback = "null",
    .help = "What a cell such as #N/A becomes: a NULL that is counted, its text, or a bad row"};

/// How the cells of a sheet become a table's.
struct SheetRules {
  enum class Errors : std::uint8_t { null, text, reject };

  Table table;
  std::vector<std::string> names{};
  std::vector<std::string> null_texts{};
  Errors errors = Errors::null;
};

/// What a pass has met, beside the values.
struct Findings {
  void merge(const Findings& other);

  std::int64_t rows = 0;
  std::uint32_t last_row = 0;
  std::int64_t errors = 0;
  std::string first_error{};
  std::int64_t formulas = 0;                     ///< That have no result.
  Range used{.left = kMostColumns, .right = 0};  ///< The columns with a value outside the table's.
};

/// Lays out a stretch of a sheet by columns. `confirm` gets the findings.
std::unique_ptr<CellReader> read_cells(const Stretch& stretch,
                                       std::shared_ptr<const Workbook> workbook,
                                       const SheetRules& rules, const ReadPlan& plan,
                                       std::function<void(const Findings&)> confirm);

}  // namespace wherry::excel
