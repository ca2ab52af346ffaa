#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "formats/format.h"
#include "values/column_parser.h"

namespace wherry {

/// Takes the rows of one split apart into cells of text, a block at a time.
class CellReader {
 public:
  virtual ~CellReader() = default;
  /// As `Reader::lead`.
  [[nodiscard]] virtual std::int64_t lead() const { return 0; }
  /// Moves to the next block, and fills in all of its batch but the columns.
  virtual bool advance(Batch& batch) = 0;
  /// The values of rows `[begin, end)` in a column. They hold until the next call.
  virtual std::span<const Cell> cells(std::size_t column, std::int64_t begin, std::int64_t end,
                                      Faults& faults) = 0;
  /// Whether the file marks some of the block's values in a column as other than text.
  [[nodiscard]] virtual bool has_typed_cells(std::size_t /*column*/) const { return false; }
  virtual SplitEnd end() = 0;
};

/// What the formats share whose files are a grid of texts: sampling, guessing and parsing types.
class CellSource : public Source {
 public:
  [[nodiscard]] Schema schema() const override;
  Schema start(const ReadPlan& plan) override;
  std::unique_ptr<Reader> open(const Split& split) override;
  void finish() override;

  [[nodiscard]] Input& input() const { return *input_; }

 protected:
  CellSource(std::shared_ptr<Input> input, const Context& context)
      : input_(std::move(input)), context_(context) {}

  /// Forgets the pass before, so that the next split is the first.
  virtual void rewind() = 0;
  virtual std::unique_ptr<CellReader> open_cells(const Split& split) = 0;

  void set_columns(std::vector<std::string> names, Evidence::Hints hints);
  /// Guesses the types from the first rows. It does not wait for a slow pipe.
  void sample(bool all_rows = false);

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] const ReadPlan& plan() const { return plan_; }
  [[nodiscard]] std::span<const ParseRule> rules() const { return rules_; }
  [[nodiscard]] bool seen_everything() const { return seen_everything_; }

 private:
  class SplitReader;

  std::shared_ptr<Input> input_;
  const Context& context_;
  std::vector<std::string> names_;
  Evidence::Hints hints_;
  std::vector<Evidence> evidence_;
  bool seen_everything_ = false;

  // Of the current pass.
  ReadPlan plan_;
  std::vector<ParseRule> rules_;
};

}  // namespace wherry
