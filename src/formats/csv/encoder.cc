#include "formats/csv/encoder.h"

#include "core/error.h"
#include "core/hot.h"
#include "core/text.h"
#include "formats/csv/formula_guard.h"
#include "formats/csv/options.h"
#include "formats/csv/quoter.h"
#include "formats/csv/source.h"
#include "formats/text_encoder.h"
#include "storage/encoding.h"
#include "values/table_shape.h"

namespace wherry::csv {
namespace {

struct Style {
  Dialect dialect;
  Quoter::Scope scope;
  Schema columns;
  const Zone& zone;
  std::string encoding;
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

std::string lacked_by(const TextEncoding& encoding, std::string_view text) {
  return fmt::format("{} has a character that {} lacks; --out-encoding utf-8 has them all",
                     excerpt(text), encoding.name());
}

class CsvPrinter final : public RowPrinter {
 public:
  explicit CsvPrinter(const Style& style)
      : style_(style),
        quoter_(style.dialect, style.scope),
        encoding_(style.encoding),
        null_(style.dialect.null_texts.empty() ? "" : style.dialect.null_texts[0]) {
    const EscapingPrinter::Escape quote = [this](auto cells, auto extent, Bytes& storage) {
      quoter_.protect(cells, extent, null_.view(), storage);
    };
    for (const Column& column : style.columns)
      add_column({style.zone, null_.view(), may_need_quotes(column) ? quote : nullptr});
    const Dialect& dialect = style.dialect;
    set_punctuation_bytes(
        style.columns.size() *
        (null_.size() + std::max(dialect.delimiter.size(), dialect.terminator.size())));
  }

  void screen(const Batch& batch, Faults& faults) override {
    if (style_.dialect.quote && encoding_.has_everything()) return;
    ColumnPrinter printer(style_.zone);
    for (std::size_t i = 0; i < style_.columns.size(); ++i) {
      const Column& column = style_.columns[i];
      if (!may_need_quotes(column)) continue;
      printer.load(batch.columns[i]);
      const auto cells = printer.print(0, batch.rows);
      const bool all_encodable = encoding_.has(printer.extent());
      for (std::int64_t row = 0; row < batch.rows; ++row) {
        const Cell cell = cells[row];
        if (is_null(cell)) continue;
        if (!quoter_.can_write(cell)) {
          faults.push_back({row, column.name,
                            fmt::format("{} would not read back without quotes; give --out-escape "
                                        "and --out-null-text, or allow quotes",
                                        excerpt(cell))});
        } else if (!all_encodable && !encoding_.has(cell)) {
          faults.push_back({row, column.name, lacked_by(encoding_, cell)});
        }
      }
    }
  }

  Bytes print(const Batch& batch) override { return encoding_.encode(RowPrinter::print(batch)); }

 private:
  [[nodiscard]] bool may_need_quotes(const Column& column) const {
    return !quoter_.spares_tokens() || !prints_as_token(*column.type.arrow);
  }

  char* join(Tile tile, std::int64_t rows, char* out) override {
    return join_rows(tile, rows, style_.dialect, out);
  }

  const Style& style_;
  Quoter quoter_;
  TextEncoding encoding_;
  Bytes null_;
};

class CsvEncoder final : public TextEncoder {
 public:
  CsvEncoder(const FileToWrite& file, char implied_delimiter)
      : TextEncoder(file),
        style_{Dialect::from(file.options, implied_delimiter), Quoter::Scope::as_needed,
               file.columns, file.context.zone(), file.options.text(kEncoding)} {
    Dialect& dialect = style_.dialect;
    const bool for_excel = dialect.flavor == Flavor::excel;
    // Excel parts fields by the separator of its own locale, and without names a reader has little
    // to go by.
    if (file.columns.size() == 1 || for_excel || !wants_header(file.options))
      style_.scope = Quoter::Scope::cautious;
    if (file.options.flag(kQuoteAll)) style_.scope = Quoter::Scope::all;
    if (style_.scope == Quoter::Scope::all && !dialect.quote)
      refuse("--out-quote-all needs a quote");
    const auto* continued = dynamic_cast<const CsvSource*>(file.continued);
    if (continued != nullptr) follow(*continued);
    if (dialect.delimiter.empty()) dialect.delimiter = ",";
    if (dialect.terminator.empty()) dialect.terminator = for_excel ? "\r\n" : "\n";

    TextEncoding encoding(style_.encoding);
    check_punctuation(file.options, encoding);
    if (continued == nullptr) {
      if (wants_mark(style_.encoding) || (for_excel && encoding.has_everything()))
        opening_.append(kByteOrderMark);
      if (wants_header(file.options)) write_header(encoding);
    }
    set_framing({.opening = std::string(encoding.encode(std::move(opening_)).view())});
  }

 private:
  [[nodiscard]] std::unique_ptr<RowPrinter> printer() const override {
    return std::make_unique<CsvPrinter>(style_);
  }

  void follow(const CsvSource& file) {
    const Layout& layout = file.layout();
    if (!is_valid_text(file.input()))
      fail("{} is not valid {}; name its encoding with --out-encoding", file.input().name(),
           file.encoding());
    style_.encoding = file.encoding();
    style_.dialect.delimiter = layout.dialect.delimiter + (layout.dialect.trim ? " " : "");
    style_.dialect.terminator = layout.crlf ? "\r\n" : layout.dialect.terminator;
    if (!file.ends_with_terminator()) opening_.append(style_.dialect.terminator);
  }

  void check_punctuation(const Options& options, TextEncoding& encoding) const {
    const Dialect& dialect = style_.dialect;
    const Quoter quoter(dialect, Quoter::Scope::as_needed);
    const std::string null = options.text(kNullText);
    if (std::ranges::any_of(
            null, [&](char c) { return !dialect.escape.starts_with(c) && quoter.is_special(c); })) {
      refuse("{} cannot hold the delimiter, a quote or a line end", options.spelling(kNullText));
    }
    for (const std::string& text : {dialect.delimiter, dialect.terminator, dialect.escape, null}) {
      if (!encoding.has(text)) refuse("{}", lacked_by(encoding, text));
    }
  }

  void write_header(TextEncoding& encoding) {
    const Dialect& dialect = style_.dialect;
    const Quoter quoter(dialect, Quoter::Scope::cautious);
    for (const Column& column : style_.columns) {
      const std::string& name = column.name;
      if (&column != style_.columns.data()) opening_.append(dialect.delimiter);
      const bool special = std::ranges::any_of(name, [&](char c) { return quoter.is_special(c); });
      if (special && !quoter.can_write(name)) {
        refuse("the column name {} cannot be written without quotes; use --rename", excerpt(name));
      }
      if (!encoding.has(name)) refuse("the column name {}", lacked_by(encoding, name));
      const bool misleading = trim(name) != name || name.starts_with(kByteOrderMark) ||
                              name.starts_with("sep=") || looks_like_value(name) ||
                              style_.scope == Quoter::Scope::all;
      if (special || (misleading && dialect.quote) ||
          (dialect.flavor == Flavor::excel && needs_guard(name))) {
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
