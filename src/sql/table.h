#pragma once

#include <string>
#include <vector>

namespace wherry::sql {

struct TableColumn {
  std::string name;
  std::string declared_type;
  bool not_null = false;
  bool has_default = false;  ///< The database fills it if a load leaves it out.
  bool generated = false;    ///< The database always fills it.
  int key = 0;
  std::string collation{};  ///< As a clause behind the type.
  bool fixed = false;       ///< It can be given in an insert, but never updated.

  bool operator==(const TableColumn&) const = default;
};

struct Table {
  std::string name;  ///< As in an address, and so with its schema where there are any.
  std::vector<TableColumn> columns;
  bool is_view = false;
  /// The SQL of what tells its rows apart, if anything does: their places, or else its key.
  std::vector<std::string> row_identity{};

  bool operator==(const Table&) const = default;
};

}  // namespace wherry::sql
