#include "formats/csv/encoder.h"

#include "core/error.h"
#include "core/text.h"
#include "formats/csv/options.h"
#include "formats/csv/quoter.h"
#include "formats/csv/source.h"
#include "storage/encoding.h"
#include "values/column_printer.h"

namespace wherry::csv {
namespace {

struct Style {
  Dialect dialect;
  Quoter::Scope scope;
  Schema columns;
  const Zone& zone;
};

class CsvWriter final : public Writer {
 public:
  explicit CsvWriter(const Style& style)
      : style_(style), quoter_(style.dialect, style.scope), quoted_(style.columns.size()) {
    null_.room(0);
    if (!style.dialect.null_texts.empty()) null_.append(style.dialect.null_texts[0]);
    for (const Column& column : style.columns) {
      printers_.emplace_back(style.zone, null_.view());
      may_need_quotes_.push_back(!quoter_.spares_tokens() || !prints_as_token(*column.type.arrow));
    }
  }

  void screen(const Batch& batch, Faults& faults) override {
    if (style_.dialect.quote) return;
    for (std::size_t column = 0; column < printers_.size(); ++column) {
      if (!may_need_quotes_[column]) continue;
      printers_[column].load(batch.columns[column]);
      const auto cells = printers_[column].print(0, batch.rows);
      for (std::int64_t row = 0; row < batch.rows; ++row) {
        if (cells[row].data() == null_.data() || quoter_.can_write(cells[row])) continue;
        faults.push_back({row, style_.columns[column].name,
                          fmt::format("{} would not read back without quotes; give --out-escape "
                                      "and --out-null-text, or allow quotes",
                                      excerpt(cells[row]))});
      }
    }
  }

  std::unique_ptr<Piece> write(const Batch& batch) override {
    // Few enough cells that they and their texts stay in the cache until the rows are put together.
    constexpr std::int64_t kCellsAtOnce = 2048;
    constexpr std::int64_t kFewestRows = 56;
    const std::int64_t step = std::max(kFewestRows, kCellsAtOnce / std::ssize(printers_));
    for (std::size_t i = 0; i < printers_.size(); ++i) printers_[i].load(batch.columns[i]);

    auto piece = std::make_unique<TextPiece>();
    for (std::int64_t row = 0; row < batch.rows; row += step) {
      const std::int64_t end = std::min(row + step, batch.rows);
      const std::size_t longest = print_tile(row, end);
      if (row == 0) piece->text.room(longest * batch.rows / end * 9 / 8);
      piece->text.end_at(join_rows(end - row, piece->text.room(longest)));
    }
    piece->rows = batch.rows;
    piece->memory_bytes = std::ssize(piece->text);
    return piece;
  }

 private:
  /// Returns the most bytes that the rows can take.
  std::size_t print_tile(std::int64_t begin, std::int64_t end) {
    const Dialect& dialect = style_.dialect;
    const std::size_t punctuation =
        null_.size() + std::max(dialect.delimiter.size(), dialect.terminator.size());
    std::size_t bytes = (end - begin) * printers_.size() * punctuation;
    tile_.clear();
    for (std::size_t column = 0; column < printers_.size(); ++column) {
      ColumnPrinter& printer = printers_[column];
      const std::span<Cell> cells = printer.print(begin, end);
      if (may_need_quotes_[column])
        quoter_.protect(cells, printer.extent(), null_.view(), quoted_[column]);
      bytes += printer.extent().size() + quoted_[column].size();
      tile_.push_back(cells.data());
    }
    return bytes;
  }

  char* join_rows(std::int64_t rows, char* out) const {
    const std::string_view delimiter = style_.dialect.delimiter;
    const std::string_view terminator = style_.dialect.terminator;
    const std::span<const Cell* const> tile = tile_;
    for (std::int64_t row = 0; row < rows; ++row) {
      for (const Cell* cells : tile) {
        out = put(delimiter, copy_padded(cells[row], out));
      }
      out = put(terminator, out - delimiter.size());
    }
    return out;
  }

  static char* put(std::string_view punctuation, char* out) {
    if (punctuation.size() > 1) [[unlikely]] {
      return std::ranges::copy(punctuation, out).out;
    }
    *out = punctuation[0];
    return out + 1;
  }

  const Style& style_;
  Quoter quoter_;
  Bytes null_;
  std::vector<ColumnPrinter> printers_;
  std::vector<bool> may_need_quotes_;
  std::vector<Bytes> quoted_;
  std::vector<const Cell*> tile_;
};

class CsvAssembler final : public Assembler {
 public:
  explicit CsvAssembler(std::shared_ptr<Output> out) : out_(std::move(out)) {}
  void append(Piece& piece) override { out_->append(static_cast<TextPiece&>(piece).text.view()); }

 private:
  std::shared_ptr<Output> out_;
};

class CsvEncoder final : public Encoder {
 public:
  CsvEncoder(const FileToWrite& file, char implied_delimiter)
      : style_{Dialect::from(file.options, implied_delimiter),
               file.columns.size() == 1 ? Quoter::Scope::cautious : Quoter::Scope::as_needed,
               file.columns, file.context.zone()} {
    if (file.options.flag(kQuoteAll)) style_.scope = Quoter::Scope::all;
    Dialect& dialect = style_.dialect;
    const auto* continued = dynamic_cast<const CsvSource*>(file.continued);
    if (continued != nullptr) follow(*continued);
    if (dialect.delimiter.empty()) dialect.delimiter = ",";
    if (dialect.terminator.empty()) dialect.terminator = "\n";
    const Quoter quoter(dialect, Quoter::Scope::as_needed);
    for (const std::string& null : dialect.null_texts) {
      if (std::ranges::any_of(
              null, [&](char c) { return c != dialect.escape && quoter.is_special(c); })) {
        refuse("{} cannot hold the delimiter, a quote or a line end",
               file.options.spelling(kNullText));
      }
    }
    if (continued == nullptr && file.options.flag(kHeaderOut)) write_header();
  }

  [[nodiscard]] std::unique_ptr<Writer> writer() const override {
    return std::make_unique<CsvWriter>(style_);
  }

  [[nodiscard]] std::unique_ptr<Assembler> assemble(std::shared_ptr<Output> out) const override {
    out->append(opening_.view());
    return std::make_unique<CsvAssembler>(std::move(out));
  }

 private:
  void follow(const CsvSource& file) {
    if (file.encoding() != "UTF-8") fail("cannot add rows to a file in {}", file.encoding());
    const Layout& layout = file.layout();
    style_.dialect.delimiter = layout.dialect.delimiter;
    style_.dialect.terminator = layout.crlf ? "\r\n" : layout.dialect.terminator;
    if (!file.ends_with_terminator()) opening_.append(style_.dialect.terminator);
  }

  void write_header() {
    const Dialect& dialect = style_.dialect;
    const Quoter quoter(dialect, Quoter::Scope::cautious);
    for (const Column& column : style_.columns) {
      const std::string& name = column.name;
      if (&column != style_.columns.data()) opening_.append(dialect.delimiter);
      const bool special = std::ranges::any_of(name, [&](char c) { return quoter.is_special(c); });
      if (special && !quoter.can_write(name)) {
        refuse("the column name {} cannot be written without quotes; use --rename", excerpt(name));
      }
      const bool misleading = trim(name) != name || name.starts_with(kByteOrderMark) ||
                              name.starts_with("sep=") || style_.scope == Quoter::Scope::all;
      if (special || (misleading && dialect.quote)) {
        quoter.append_protected(name, opening_);
      } else {
        opening_.append(name);
      }
    }
    opening_.append(dialect.terminator);
  }

  Style style_;
  Bytes opening_;
};

}  // namespace

std::unique_ptr<Encoder> make_encoder(const FileToWrite& file, char implied_delimiter) {
  return std::make_unique<CsvEncoder>(file, implied_delimiter);
}

}  // namespace wherry::csv
