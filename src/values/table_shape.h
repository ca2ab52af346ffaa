#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace wherry {

/// The trimmed texts of one row near the top of a file or sheet. A blank line has none.
using SampleRow = std::vector<std::string>;

/// The row that starts the table, past blank rows and any title above it. Rows are taken for a
/// title only on good evidence: a blank row under them, padding, or typed values under a text row.
std::size_t find_header_row(std::span<const SampleRow> rows);

/// Whether the text is a number or a time.
bool looks_like_value(std::string_view text);

/// Whether a row could be names: it has several, mostly filled in, and starts with text.
bool looks_like_names(const SampleRow& row);

/// Whether the first row has a number or a time wherever the rows below have one, and so is no
/// header. Years and 0, 1, 2 are common names, and do not count.
bool starts_with_data(std::span<const SampleRow> rows);

}  // namespace wherry
