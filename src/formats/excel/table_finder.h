#pragma once

#include <string>
#include <vector>

#include "core/options.h"
#include "formats/excel/range.h"
#include "formats/excel/workbook.h"

namespace wherry::excel {

inline constexpr Option kRange{
    .name = "range",
    .value = "B3:F100",
    .help = "The cells to read, with their header; either corner may lack its row or column"};

/// Where a sheet's table is, as far as its first rows show.
struct Table {
  /// One for each column of `data`. Adds a note on each that had to be made up or changed.
  [[nodiscard]] std::vector<std::string> names(std::vector<std::string>& notes) const;

  Range bounds;  ///< What the options allow.
  Range data;    ///< Below the header.
  bool has_header = true;
  std::vector<std::string> header{};  ///< By the sheet's columns.
  std::vector<std::string> notes{};
};

/// `first` is the table whose header holds for this one too, if any. `sheet` is for messages.
Table find_table(const SheetStream& stream, const Options& options, const Table* first,
                 const std::string& sheet);

}  // namespace wherry::excel
