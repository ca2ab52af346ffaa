#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/excel/sheet_rows.h"
#include "storage/input.h"

namespace wherry::excel {

/// Some rows as the file has them, for any thread to take apart.
struct Stretch {
  std::int64_t bytes;
  std::function<SheetRows()> rows;
};

/// Gives the stretches of one sheet in order, and then nothing. They need their workbook.
using SheetStream = std::function<std::optional<Stretch>()>;

class Workbook {
 public:
  virtual ~Workbook() = default;

  /// The worksheets, in the order of their tabs.
  [[nodiscard]] virtual std::vector<std::string> sheets() const = 0;
  /// Unless `with_texts`, a shared string may come as a stand-in.
  virtual SheetStream open(std::size_t sheet, bool with_texts) = 0;

  std::vector<std::string> filled_sheets();
};

/// The kind is told by the first bytes.
std::shared_ptr<Workbook> open_workbook(const std::shared_ptr<Input>& input);

std::shared_ptr<Workbook> open_xlsx(std::shared_ptr<Input> input);
std::shared_ptr<Workbook> open_xls(Input& input);

/// A sheet by its name, in which case does not count.
std::optional<std::size_t> find_sheet(std::span<const std::string> sheets, std::string_view name);

}  // namespace wherry::excel
