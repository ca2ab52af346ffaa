#include "formats/csv/encoder.h"

#include "core/error.h"
#include "core/hot.h"
#include "core/text.h"
#include "formats/csv/options.h"
#include "formats/csv/quoter.h"
#include "formats/csv/source.h"
#include "storage/encoding.h"
#include "values/escaping_printer.h"
#include "values/table_shape.h"

namespace wherry::csv {
namespace {

struct Style {
  Dialect dialect;
  Quoter::Scope scope;
  Schema columns;
  const Zone& zone;
};

WHERRY_HOT char* join_rows(std::span<const Cell* const> columns, std::int64_t rows,
                           const Dialect& dialect, char* out) {
  const std::string_view delimiter = dialect.delimiter;
  const std::string_view terminator = dialect.terminator;
  const auto join = [&](auto put_delimiter) {
    for (std::int64_t row = 0; row < rows; ++row) {
      for (const Cell* cells : columns) out = put_delimiter(copy_padded(cells[row], out));
      out -= delimiter.size();
      *out++ = terminator[0];
      if (terminator.size() > 1) out = std::ranges::copy(terminator.substr(1), out).out;
    }
    return out;
  };
  if (delimiter.size() > 1)
    return join([=](char* at) { return std::ranges::copy(delimiter, at).out; });
  return join([single = delimiter[0]](char* at) {
    *at = single;
    return at + 1;
  });
}

class CsvWriter final : public Writer {
 public:
  explicit CsvWriter(const Style& style) : style_(style), quoter_(style.dialect, style.scope) {
    null_.room(0);
    if (!style.dialect.null_texts.empty()) null_.append(style.dialect.null_texts[0]);
    const EscapingPrinter::Escape quote = [this](auto cells, auto extent, Bytes& storage) {
      quoter_.protect(cells, extent, null_.view(), storage);
    };
    for (const Column& column : style.columns) {
      printers_.emplace_back(style.zone, null_.view(), may_need_quotes(column) ? quote : nullptr);
    }
  }

  void screen(const Batch& batch, Faults& faults) override {
    if (style_.dialect.quote) return;
    ColumnPrinter printer(style_.zone);
    for (std::size_t column = 0; column < printers_.size(); ++column) {
      if (!may_need_quotes(style_.columns[column])) continue;
      printer.load(batch.columns[column]);
      const auto cells = printer.print(0, batch.rows);
      for (std::int64_t row = 0; row < batch.rows; ++row) {
        if (is_null(cells[row]) || quoter_.can_write(cells[row])) continue;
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
    constexpr std::int64_t kFewestRows = 64;
    const std::int64_t step = std::max(kFewestRows, kCellsAtOnce / std::ssize(printers_));
    for (std::size_t i = 0; i < printers_.size(); ++i) printers_[i].load(batch.columns[i]);

    auto piece = std::make_unique<TextPiece>();
    for (std::int64_t row = 0; row < batch.rows; row += step) {
      const std::int64_t end = std::min(row + step, batch.rows);
      const std::size_t longest = print_tile(row, end);
      const std::size_t expected = (bytes_per_row_ * (batch.rows - end) * 33 / 32) + longest;
      char* const first = piece->text.room(row == 0 ? expected : longest);
      piece->text.end_at(join_rows(tile_, end - row, style_.dialect, first));
    }
    bytes_per_row_ = (piece->text.size() / batch.rows) + 1;
    piece->rows = batch.rows;
    piece->memory_bytes = static_cast<std::int64_t>(piece->text.capacity());
    return piece;
  }

 private:
  [[nodiscard]] bool may_need_quotes(const Column& column) const {
    return !quoter_.spares_tokens() || !prints_as_token(*column.type.arrow);
  }

  /// Returns the most bytes that the rows can take.
  std::size_t print_tile(std::int64_t begin, std::int64_t end) {
    const Dialect& dialect = style_.dialect;
    const std::size_t punctuation =
        null_.size() + std::max(dialect.delimiter.size(), dialect.terminator.size());
    std::size_t bytes = (end - begin) * printers_.size() * punctuation;
    tile_.clear();
    for (EscapingPrinter& printer : printers_)
      tile_.push_back(printer.print(begin, end, bytes).data());
    return bytes;
  }

  const Style& style_;
  Quoter quoter_;
  Bytes null_;
  std::vector<EscapingPrinter> printers_;
  std::vector<const Cell*> tile_;
  std::size_t bytes_per_row_ = 0;  // In the last batch.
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
    style_.dialect.delimiter = layout.dialect.delimiter + (layout.dialect.trim ? " " : "");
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
                              name.starts_with("sep=") || looks_like_value(name) ||
                              style_.scope == Quoter::Scope::all;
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
