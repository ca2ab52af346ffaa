#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "connectors/sqlite/database.h"
#include "connectors/sqlite/types.h"
#include "core/bytes.h"

namespace wherry::sqlite {

/// What a column has been seen to hold. Any SQLite column can hold anything.
struct Contents {
  void merge(const Contents& other);
  /// The declared type if all values have it, and otherwise one that holds them all.
  [[nodiscard]] ValueType type(const std::optional<ValueType>& declared) const;

  std::uint8_t kinds = 0;  ///< A bit for each `Value::Kind`.
  bool breaks_declaration = false;
  int places = -1;  ///< How many it would take to hold the values of a decimal column.
  bool has_huge_integer = false;  ///< One that a double cannot hold.
};

/// Rows copied out of a statement, so that other threads can make Arrow arrays of them.
class FetchedRows {
 public:
  /// Steps the statement until it has `bytes` or no more rows.
  FetchedRows(Database& database, sqlite3_stmt* statement, std::size_t columns, std::int64_t bytes);

  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] std::int64_t bytes() const;
  [[nodiscard]] bool is_last() const { return last_; }

  [[nodiscard]] Contents contents(std::size_t column, const std::optional<ValueType>& declared,
                                  const Zone& zone) const;
  /// Nothing if a value does not have the type.
  [[nodiscard]] std::optional<Array> to_array(std::size_t column, const ValueType& type,
                                              const Zone& zone) const;

  [[nodiscard]] std::string to_json(std::int64_t row, std::span<const std::string> names) const;

 private:
  [[nodiscard]] std::string_view bytes_of(const Value& value) const {
    return text_.view().substr(value.integer, value.size);
  }
  void append_text(const Value& value, Bytes& out) const;
  template <class Number>
  [[nodiscard]] std::optional<Array> to_numbers(std::size_t column, const ArrowType& type) const;
  template <class Accept>
  [[nodiscard]] std::optional<Array> to_texts(std::size_t column, const ValueType& type,
                                              Accept accept) const;

  std::vector<std::vector<Value>> columns_;
  Bytes text_;
  std::int64_t rows_ = 0;
  bool last_ = false;
};

}  // namespace wherry::sqlite
