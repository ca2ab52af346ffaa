#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/contract.h"
#include "formats/record_block.h"
#include "formats/sqlcmd/layout.h"

namespace wherry::sqlcmd {

/// What the end of an export says about it.
struct Ending {
  std::int64_t rows = 0;  ///< That were found, bad ones too.
  std::optional<std::int64_t> stated_rows{};
  bool terminated = true;
  std::int64_t warnings = 0;
  std::int64_t other_header = 0;  ///< The first line that looks like the start of another result.
};

/// Puts lines together into rows, where values have line breaks in them.
class RowJoiner {
 public:
  RowJoiner(Input& input, const Layout& layout) : lines_(input), layout_(layout) {}

  /// Positions are the lines' numbers. Null at the end.
  std::shared_ptr<RecordBlock> next(Pace pace);
  [[nodiscard]] bool stalled() const { return stalled_; }
  /// Known once the last block has been made.
  [[nodiscard]] std::optional<Ending> ending() const {
    return ended_ ? std::optional(ending_) : std::nullopt;
  }

 private:
  void take(std::string_view line);
  void take_back_count();
  void take_blanks(std::int64_t before_line);
  void add_line(std::string_view line, std::int64_t number);
  void add_padded(std::string_view line, std::int64_t number);
  void start_row(std::string_view line, std::size_t separators, std::int64_t number);
  void extend(std::string_view line);
  void pass_on(std::size_t size);
  void finish();
  [[nodiscard]] bool can_end_row() const;
  [[nodiscard]] bool can_start(std::string_view line) const;

  Lines lines_;
  const Layout& layout_;
  std::shared_ptr<RecordBlock> block_;
  Ending ending_;
  bool ended_ = false;
  bool stalled_ = false;
  std::int64_t blanks_ = 0;  // Held back, since the one above the footer is no part of a row.

  /// A line that is the count of rows if nothing follows it, and else a part of a value.
  struct HeldCount {
    std::string text;
    std::int64_t line;
    std::int64_t blanks_before;
  };
  std::optional<HeldCount> count_;

  // The row that is being put together. Lines without a separator behind a whole row are strays:
  // they end its last value, or start the first value of the next.
  Bytes row_;
  std::int64_t row_line_ = 0;  // 0 if there is none.
  std::size_t separators_ = 0;
  std::optional<std::size_t> strays_at_;
  std::int64_t strays_line_ = 0;
  bool in_doubt_ = false;
};

}  // namespace wherry::sqlcmd
