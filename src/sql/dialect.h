#pragma once

#include <string>
#include <string_view>

#include "core/column.h"

namespace wherry::sql {

/// How one database spells SQL. The statements themselves are put together once, from these parts.
class Dialect {
 public:
  virtual ~Dialect() = default;

  /// A name as an identifier that cannot be taken for anything else.
  [[nodiscard]] virtual std::string quote(std::string_view name) const;
  /// The type that a new table gets for this column.
  [[nodiscard]] virtual std::string column_type(const Column& column) const = 0;

  [[nodiscard]] std::string column_list(const Schema& columns) const;
  [[nodiscard]] std::string create_table(std::string_view table, const Schema& columns) const;
  [[nodiscard]] std::string select(std::string_view table, const Schema& columns) const;
  [[nodiscard]] std::string delete_all(std::string_view table) const;
};

}  // namespace wherry::sql
