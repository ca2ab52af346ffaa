#pragma once

#include <memory>
#include <optional>

#include "formats/cell_source.h"
#include "formats/csv/layout.h"
#include "formats/text_splitter.h"
#include "storage/encoding.h"

namespace wherry::csv {

/// One delimited file.
class CsvSource final : public CellSource {
 public:
  CsvSource(const FileToRead& file, TextInput text, char implied_delimiter);

  [[nodiscard]] SourceTraits traits() const override;
  std::optional<Split> next_split() override { return splitter_->next(); }

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const std::string& encoding() const { return encoding_; }
  [[nodiscard]] bool ends_with_terminator() const;

 private:
  class Cells;

  void rewind() override;
  std::unique_ptr<CellReader> open_cells(const Split& split) override;

  std::string encoding_;
  Layout layout_;

  // Of the current pass.
  std::unique_ptr<TextSplitter> splitter_;

  EmptyRows empty_rows_;
};

}  // namespace wherry::csv
