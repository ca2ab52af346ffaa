#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/bytes.h"
#include "formats/csv/dialect.h"

namespace wherry::csv {

/// Where the fields and records of some text end. A quote opens a field only at its start, so
/// `5" nail` is plain text.
struct FieldIndex {
  /// For each field, the offset of the delimiter or terminator behind it.
  [[nodiscard]] std::span<std::uint32_t> field_ends() const {
    return {fields.as<std::uint32_t>(), fields.size() / sizeof(std::uint32_t)};
  }
  /// For each whole record, how many fields there are up to its end.
  [[nodiscard]] std::span<const std::uint32_t> record_ends() const {
    return {records.as<std::uint32_t>(), records.size() / sizeof(std::uint32_t)};
  }

  Bytes fields;
  Bytes records;
  /// No quoted field holds a quote, or has text behind its closing one.
  bool tidy_quotes = false;
};

/// Indexes text that starts at a record, and has `kSlack` behind it.
void scan(std::string_view text, const Dialect& dialect, FieldIndex& index);

/// The same for a simple dialect, 64 bytes at a time.
void scan_vectorised(std::string_view text, const Dialect& dialect, FieldIndex& index);

/// The same a byte at a time, which serves any dialect.
void scan_bytewise(std::string_view text, const Dialect& dialect, FieldIndex& index);

/// How much of the text its whole records take up.
std::size_t whole_records_size(const FieldIndex& index, const Dialect& dialect);

}  // namespace wherry::csv
