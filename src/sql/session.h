#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/contract.h"
#include "sql/dialect.h"

namespace wherry::sql {

struct TableColumn {
  std::string name;
  std::string declared_type;
  bool not_null = false;
  bool has_default = false;  ///< The database fills it if a load leaves it out.
  bool generated = false;    ///< The database always fills it.
  int key = 0;

  bool operator==(const TableColumn&) const = default;
};

struct Table {
  std::string name;
  std::vector<TableColumn> columns;
  bool is_view = false;

  bool operator==(const Table&) const = default;
};

/// Gets rows into one table, in the database's fastest way.
class Loader {
 public:
  virtual ~Loader() = default;
  /// As in `Sink`.
  virtual std::unique_ptr<Writer> writer() = 0;
  virtual Receipt load(Piece& piece, std::vector<BadRow>& refused) = 0;
};

/// One target's hold on a database: all that the load modes need to know of it.
class Session {
 public:
  virtual ~Session() = default;

  [[nodiscard]] virtual const Dialect& dialect() const = 0;
  /// `new_columns` are those of a table that is yet to be created, and otherwise none.
  [[nodiscard]] virtual SinkTraits traits(const Schema& new_columns) const = 0;
  /// Fails if a table with these columns cannot be created.
  virtual void check_new_table(const Schema& columns) const = 0;
  /// The type that values must have for an existing column; nothing if they may stay as they are.
  [[nodiscard]] virtual std::optional<ValueType> demand(const Column& offered,
                                                        const TableColumn& existing) const = 0;

  virtual std::optional<Table> describe(const std::string& table) = 0;
  /// The tables whose rows are meant to go, or to change, when rows of this one are deleted.
  virtual std::vector<std::string> cascades_to(const std::string& table) = 0;
  virtual bool has_rows(const std::string& table) = 0;

  /// Starts a transaction that keeps other writers out.
  virtual void begin() = 0;
  virtual void execute(const std::string& statement) = 0;
  /// `created` says that this transaction made the table.
  virtual std::unique_ptr<Loader> loader(const Table& table, const Schema& columns,
                                         bool created) = 0;
  /// Returns by how many bytes the database grew, if it can tell.
  virtual std::int64_t commit() = 0;
  virtual void rollback() noexcept = 0;
};

}  // namespace wherry::sql
