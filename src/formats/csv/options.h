#pragma once

#include "formats/options.h"

namespace wherry::csv {

using enum Option::Kind;

inline constexpr Option kDelimiter{
    .name = "delimiter",
    .value = "TEXT",
    .help = "Between fields: any text, or comma, semicolon, tab, pipe or space"};
inline constexpr Option kQuote{
    .name = "quote", .value = "CHAR", .fallback = "\"", .help = "Around fields, or none"};
inline constexpr Option kEscape{
    .name = "escape", .value = "TEXT", .help = "Makes the next character plain text, such as \\"};
inline constexpr Option kTerminator{
    .name = "terminator", .value = "TEXT", .help = "After each row: lf, crlf, cr or any text"};

inline constexpr Option kComment{
    .name = "comment", .value = "TEXT", .help = "Skip lines that start with this"};
inline constexpr Option kDialectIn{
    .name = "dialect",
    .kind = choice,
    .value = "excel|bcp",
    .help =
        "excel undoes the guard against formulas; bcp has no quotes or header, and NUL for \"\""};
inline constexpr Option kTrim{
    .name = "trim", .kind = flag, .help = "Drop the spaces around fields, outside their quotes"};
inline constexpr Option kPadRows{
    .name = "pad-rows",
    .kind = flag,
    .help = "Fill short rows with NULLs, and drop empty fields beyond the last column"};
inline constexpr Option kEmptyRows{.name = "empty-rows",
                                   .kind = choice,
                                   .value = "keep|skip",
                                   .help =
                                       "Rows of only separators; skipped unless told if a "
                                       "spreadsheet seems to have saved the file"};

inline constexpr Option kDialectOut{
    .name = "dialect",
    .kind = choice,
    .value = "excel",
    .help = "For Excel: a byte-order mark, CRLF, and ' before text that would run as a formula"};
inline constexpr Option kNullText{.name = "null-text",
                                  .value = "TEXT",
                                  .help = "Write this for NULL, in place of an empty field"};
inline constexpr Option kQuoteAll{
    .name = "quote-all", .kind = flag, .help = "Quote every value; NULL stays bare"};

}  // namespace wherry::csv
