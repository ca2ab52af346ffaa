#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <arrow/array/array_base.h>

#include "values/column_printer.h"

namespace wherry {

/// Writes the escape for a quote, a backslash or a control character, and returns its end.
char* write_json_escape(char special, char* out);

/// Appends text as a JSON string, with its quotes.
void append_json_string(std::string_view text, Bytes& out);

/// Prints the values of an array of any type as JSON. Numbers keep every digit; what JSON has no
/// type for (times, bytes, NaN) becomes a string, and a map whose keys are not text becomes an
/// object with the keys' texts.
class JsonPrinter {
 public:
  JsonPrinter(const Array& array, const Zone& zone);

  void append(std::int64_t row, Bytes& out);
  bool append_unless_null(std::int64_t row, Bytes& out);

 private:
  /// The text of a flat value. Rows are mostly asked for in order, so a run of them is printed.
  Cell text_at(std::int64_t row);
  void append_flat(std::int64_t row, Bytes& out);
  void append_struct(std::int64_t row, Bytes& out);
  void append_map(std::int64_t row, Bytes& out);
  template <class List>
  void append_list(std::int64_t row, Bytes& out);

  std::shared_ptr<arrow::Array> array_;
  std::vector<JsonPrinter> children_;
  bool is_json_ = false;
  arrow::Type::type id_;
  std::vector<Bytes> leads_;  // What stands before each field of a struct.
  ColumnPrinter printer_;
  std::span<const Cell> cells_;
  std::int64_t first_cell_ = 0;
};

/// Gives each row of a typed source as a JSON object, where its raw bytes are gone.
class JsonOrigin final : public Origin {
 public:
  using Names = std::shared_ptr<const std::vector<std::string>>;

  JsonOrigin(Names names, std::vector<Array> columns, std::int64_t first_position, const Zone& zone)
      : names_(std::move(names)),
        columns_(std::move(columns)),
        first_position_(first_position),
        zone_(zone) {}

  [[nodiscard]] std::int64_t position(std::int64_t row) const override {
    return first_position_ + row;
  }
  [[nodiscard]] std::string record(std::int64_t row) const override;

 private:
  Names names_;
  std::vector<Array> columns_;
  std::int64_t first_position_;
  const Zone& zone_;
};

}  // namespace wherry
