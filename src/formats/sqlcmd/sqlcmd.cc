#include "formats/sqlcmd/sqlcmd.h"

#include <simdutf.h>

#include "core/text.h"
#include "formats/cell_source.h"
#include "formats/csv/dialect.h"
#include "formats/options.h"
#include "formats/sqlcmd/row_joiner.h"
#include "storage/encoding.h"

namespace wherry::sqlcmd {
namespace {

/// Where sqlcmd cuts long values, unless it is told otherwise.
constexpr std::size_t kCutAt = 256;

bool looks_cut(std::string_view value) {
  return value.size() >= kCutAt &&
         (simdutf::count_utf8(value.data(), value.size()) == kCutAt ||
          simdutf::utf16_length_from_utf8(value.data(), value.size()) == kCutAt);
}

class Cells final : public CellReader {
 public:
  Cells(const Split& split, const Layout& layout, std::vector<std::int64_t>& all_cut)
      : block_(std::static_pointer_cast<const RecordBlock>(split.payload)),
        layout_(layout),
        rows_(block_->rows()),
        cells_(rows_ * layout.names.size()),
        cut_(layout.names.size()),
        all_cut_(all_cut) {}

  bool advance(Batch& batch) override {
    if (std::exchange(done_, true)) return false;
    const std::string_view text = block_->text.view();
    batch = {.rows = rows_,
             .origin = block_,
             .faults = block_->faults,
             .source_bytes = std::ssize(text)};
    const bool all_valid = simdutf::validate_utf8(text.data(), text.size());
    auto doubtful = block_->faults.begin();
    for (std::int64_t row = 0; row < rows_; ++row) {
      if (doubtful != block_->faults.end() && doubtful->row == row) {
        ++doubtful;
      } else {
        take_apart(row, all_valid, batch.faults);
      }
    }
    return true;
  }

  std::span<const Cell> cells(std::size_t column, std::int64_t begin, std::int64_t end,
                              Faults& /*faults*/) override {
    return std::span(cells_).subspan((column * rows_) + begin, end - begin);
  }

  SplitEnd end() override {
    return {.confirm = [&all = all_cut_, own = std::move(cut_)] {
      std::ranges::transform(all, own, all.begin(), std::plus());
    }};
  }

 private:
  void take_apart(std::int64_t row, bool valid, Faults& faults) {
    layout_.split((*block_)[row], fields_);
    const std::size_t width = layout_.names.size();
    if (fields_.size() != width) {
      faults.push_back({row, "",
                        fmt::format("the row has {} where {} are expected; {}",
                                    counted(std::ssize(fields_), "field"), width,
                                    fields_.size() < width
                                        ? "the file may be cut off"
                                        : "a value may hold the separator, so export again with "
                                          "another -s")});
      return;
    }
    for (std::size_t column = 0; column < width; ++column) {
      const std::string_view field = fields_[column];
      if (!valid && !simdutf::validate_utf8(field.data(), field.size())) {
        faults.push_back({row, layout_.names[column], explain_encoding(field)});
      } else if (field != "NULL" && std::ranges::count(layout_.null_texts, field) == 0) {
        cells_[(column * rows_) + row] = field;
        cut_[column] += looks_cut(field) ? 1 : 0;
      }
    }
  }

  std::shared_ptr<const RecordBlock> block_;
  const Layout& layout_;
  std::int64_t rows_;
  std::vector<Cell> cells_;
  std::vector<std::string_view> fields_;
  std::vector<std::int64_t> cut_;
  std::vector<std::int64_t>& all_cut_;
  bool done_ = false;
};

class SqlcmdSource final : public CellSource {
 public:
  SqlcmdSource(const FileToRead& file, TextInput text)
      : CellSource(std::move(text.utf8), file.context),
        encoding_(std::move(text.encoding)),
        layout_(find_layout(input(), file.options, layout_of(file.first))) {
    set_columns(layout_.names, {.declared = {.mark = DecimalMark::point}, .exported = true});
    if (file.sample_types) sample();
    rewind();
  }

  [[nodiscard]] SourceTraits traits() const override {
    SourceTraits traits{
        .named_columns = layout_.has_header,
        .total_bytes = input().size().value_or(0),
        .detected = {fmt::format("separator {}, {}, encoding {}",
                                 csv::punctuation_name(layout_.separator),
                                 layout_.widths.empty() ? "not padded" : "padded", encoding_)},
        .notes = layout_.notes};
    for (std::size_t column = 0; column < cut_.size(); ++column) {
      if (cut_[column] == 0) continue;
      traits.notes.push_back(fmt::format(
          "column {} has {} of just {} characters, which is where sqlcmd cuts them unless it is "
          "given -y",
          excerpt(layout_.names[column]), counted(cut_[column], "value"), kCutAt));
    }
    if (ending_ && !ending_->stated_rows)
      traits.notes.emplace_back(
          "the file ends without a count of rows, so nothing shows that it is whole");
    if (ending_ && ending_->warnings > 0)
      traits.notes.push_back(fmt::format("skipped {} about NULLs in an aggregate",
                                         counted(ending_->warnings, "warning")));
    return traits;
  }

  std::optional<Split> next_split() override {
    if (!joiner_) joiner_ = std::make_unique<RowJoiner>(input(), layout_);
    const auto block = joiner_->next(plan().pace);
    ending_ = joiner_->ending();
    if (!block) {
      joiner_.reset();
      return std::nullopt;
    }
    return Split{.name = input().name(),
                 .unit = "line",
                 .bytes = joiner_->stalled() ? plan().split_bytes
                                             : static_cast<std::int64_t>(block->text.capacity()),
                 .first_position = 0,
                 .payload = block};
  }

  void finish() override {
    CellSource::finish();
    if (!ending_) return;
    if (ending_->other_header != 0 && ending_->stated_rows != ending_->rows) {
      fail("{}, line {}: another header begins; a file can hold only one result", input().name(),
           ending_->other_header);
    }
    if (ending_->stated_rows.value_or(ending_->rows) != ending_->rows) {
      fail(
          "{} has {}, but its last line says {}; rows are missing, or a line break in a value "
          "looks like the end of a row",
          input().name(), counted(ending_->rows, "row"), ending_->stated_rows.value_or(0));
    }
    if (!ending_->stated_rows && !ending_->terminated)
      fail("{} is cut off: it ends inside a line, and without a count of rows", input().name());
  }

 private:
  static const Layout* layout_of(const Source* source) {
    const auto* same = dynamic_cast<const SqlcmdSource*>(source);
    return same != nullptr ? &same->layout_ : nullptr;
  }

  void rewind() override {
    joiner_.reset();
    ending_.reset();
    cut_.assign(layout_.names.size(), 0);
  }

  std::unique_ptr<CellReader> open_cells(const Split& split) override {
    return std::make_unique<Cells>(split, layout_, cut_);
  }

  std::string encoding_;
  Layout layout_;

  // Of the current pass.
  std::unique_ptr<RowJoiner> joiner_;
  std::optional<Ending> ending_;
  std::vector<std::int64_t> cut_;
};

/// With -u the file is UTF-16, and some versions write no mark. The dashes then have NULs.
TextInput decode_export(const FileToRead& file) {
  if (file.options.has(kEncoding)) return decode(file.input, file.options.text(kEncoding));
  Bytes front;
  read_into(front, *file.input->stream(0), 64);
  return decode(file.input, front.view().find('\0') != std::string_view::npos ? "utf-16le" : "");
}

}  // namespace

Format format() {
  return {.name = "sqlcmd",
          .extensions = {},
          .in_options = {&kSeparator, &kHeaderIn, &kNullTexts, &kEncoding},
          .is_text = true,
          .read = [](const FileToRead& file) -> std::unique_ptr<Source> {
            return std::make_unique<SqlcmdSource>(file, decode_export(file));
          }};
}

}  // namespace wherry::sqlcmd
