#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "formats/csv/layout.h"
#include "formats/csv/stream_cutter.h"
#include "formats/format.h"
#include "values/column_parser.h"

namespace wherry::csv {

/// One delimited file. It is read in byte ranges if it can be, and else cut up as a stream.
class CsvSource final : public Source {
 public:
  CsvSource(const FileToRead& file, char implied_delimiter);

  [[nodiscard]] SourceTraits traits() const override;
  [[nodiscard]] Schema schema() const override;
  Schema start(const ReadPlan& plan) override;
  std::optional<Split> next_split() override;
  std::unique_ptr<Reader> open(const Split& split) override;
  void finish() override;

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const std::string& encoding() const { return encoding_; }
  [[nodiscard]] bool ends_with_terminator() const;

 private:
  class SplitReader;

  void sample();
  [[nodiscard]] std::size_t block_bytes() const;

  std::shared_ptr<Input> input_;
  const Context& context_;
  std::string encoding_;
  Layout layout_;
  std::vector<Evidence> evidence_;
  bool seen_everything_ = false;

  // Of the current pass.
  ReadPlan plan_;
  std::vector<ParseRule> rules_;
  std::optional<StreamCutter> cutter_;
  std::int64_t splits_made_ = 0;
  EmptyRows empty_rows_;
};

}  // namespace wherry::csv
