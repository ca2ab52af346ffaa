#pragma once

#include <memory>
#include <string>

#include "formats/cell_source.h"
#include "formats/excel/sheet_cells.h"

namespace wherry::excel {

/// The table on one sheet.
class SheetSource final : public CellSource {
 public:
  explicit SheetSource(const FileToRead& file);

  [[nodiscard]] SourceTraits traits() const override;
  Schema start(const ReadPlan& plan) override;
  std::optional<Split> next_split() override;
  void finish() override;

  [[nodiscard]] const Table& table() const { return rules_.table; }

 private:
  void rewind() override;
  std::unique_ptr<CellReader> open_cells(const Split& split) override;
  std::shared_ptr<Workbook> workbook();
  void choose_sheet(const std::string& part);
  void name_columns();
  /// Returns whether the pass found values beside the table.
  bool widen();

  std::shared_ptr<Input> file_;
  Context& context_;
  Spelling spelling_;
  /// Only the first of many files keeps its shared strings between passes.
  std::shared_ptr<Workbook> kept_;
  std::size_t sheet_ = 0;
  std::string name_;
  std::string goes_on_;
  SheetRules rules_;
  std::vector<std::string> notes_;

  // Of the current pass.
  std::shared_ptr<Workbook> open_;
  SheetStream stream_;
  Findings findings_;
};

/// The name of the sheet on which a full one goes on; `number` is 2 for the first such.
std::string continuation_name(const std::string& sheet, int number);

}  // namespace wherry::excel
