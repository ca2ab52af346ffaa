#include "formats/csv/csv.h"

#include "formats/csv/encoder.h"
#include "formats/csv/options.h"
#include "formats/csv/source.h"
#include "storage/encoding.h"

namespace wherry::csv {
namespace {

/// `kImplied` is the delimiter that the format's name implies, or 0 if it implies none.
template <char kImplied>
Format delimited(std::string_view name, const std::vector<std::string_view>& extensions) {
  return {
      .name = name,
      .extensions = extensions,
      .in_options = {&kDelimiter, &kQuote, &kEscape, &kTerminator, &kComment, &kSkipRows,
                     &kHeaderIn, &kNullTexts, &kTrim, &kPadRows, &kEmptyRows, &kDecimalMark,
                     &kDateOrder, &kEncoding, &kDialectIn},
      .out_options = {&kDelimiter, &kQuote, &kEscape, &kTerminator, &kQuoteAll, &kHeaderOut,
                      &kNullText, &kEncoding, &kDialectOut},
      .traits = {.keeps_text = true, .takes_outliers = true},
      .is_text = true,
      .continues_files = true,
      .read = [](const FileToRead& file) -> std::unique_ptr<Source> {
        return std::make_unique<CsvSource>(file, decode(file.input, file.options.text(kEncoding)),
                                           kImplied);
      },
      .write = [](const FileToWrite& file) { return make_encoder(file, kImplied); },
  };
}

}  // namespace

Format csv_format() { return delimited<'\0'>("csv", {".csv", ".txt"}); }
Format tsv_format() { return delimited<'\t'>("tsv", {".tsv", ".tab"}); }

}  // namespace wherry::csv
