#include "sql/dedupe.h"

#include "core/error.h"
#include "core/names.h"
#include "core/text.h"

namespace wherry::sql {
namespace {

/// A query for the rows of a table, each with its `_wherry_rank` among its repeats.
std::string ranked(const Dialect& dialect, const Table& table, std::span<const std::string> key,
                   const std::string& columns) {
  std::vector<std::string> names;
  names.reserve(table.columns.size());
  for (const TableColumn& column : table.columns) names.push_back(column.name);
  std::vector<std::string> partition;
  std::vector<std::string> nulls{"1 = 0"};
  for (const std::string& name : key) {
    const auto place = NameIndex(names).find(name);
    if (!place) refuse("--key: there is no column {}{}", excerpt(name), suggestion(name, names));
    nulls.push_back(partition.emplace_back(dialect.quote(names[*place])) + " IS NULL");
  }
  for (std::size_t i = 0; i < names.size() && key.empty(); ++i)
    partition.push_back(dialect.exactly(dialect.quote(names[i])));
  const std::string order =
      table.row_identity.empty()
          ? ""
          : fmt::format(" ORDER BY {} DESC", fmt::join(table.row_identity, " DESC, "));
  return fmt::format(
      "(SELECT {}, CASE WHEN {} THEN 1 ELSE row_number() OVER (PARTITION BY {}{}) END AS "
      "_wherry_rank FROM {}) AS ranked",
      columns, fmt::join(nulls, " OR "), fmt::join(partition, ", "), order,
      dialect.quote_table(table.name));
}

std::vector<std::string> deleting_in_place(const Dialect& dialect, const Table& table,
                                           std::span<const std::string> key) {
  std::vector<std::string> columns;
  std::vector<std::string> same;
  for (const std::string& part : table.row_identity) {
    same.push_back(fmt::format("target.{} = source._wherry_{}", part, columns.size()));
    columns.push_back(fmt::format("{} AS _wherry_{}", part, columns.size()));
  }
  const std::string repeats =
      fmt::format("(SELECT * FROM {} WHERE _wherry_rank > 1)",
                  ranked(dialect, table, key, fmt::to_string(fmt::join(columns, ", "))));
  return {dialect.delete_matching(table, repeats, fmt::to_string(fmt::join(same, " AND ")))};
}

/// Where nothing tells equal rows apart, all are deleted, and one of each is put back.
std::vector<std::string> putting_back(const Dialect& dialect, const Table& table,
                                      std::span<const std::string> key) {
  std::vector<std::string> names;
  for (const TableColumn& column : table.columns) {
    if (!column.generated) names.push_back(column.name);
  }
  const std::string columns = dialect.column_list(names);
  return {
      fmt::format("CREATE TEMPORARY TABLE _wherry_kept AS SELECT {} FROM {} WHERE _wherry_rank = 1",
                  columns, ranked(dialect, table, key, columns)),
      dialect.delete_where(table.name, ""),
      fmt::format("{} SELECT {} FROM _wherry_kept", dialect.insert_into(table.name, names),
                  columns),
      "DROP TEMPORARY TABLE _wherry_kept"};
}

}  // namespace

Deduped dedupe(Session& session, const Address& address, std::span<const std::string> key,
               bool dry_run) {
  const Dialect& dialect = session.dialect();
  const auto table = session.describe(address.part);
  if (!table || table->is_view) fail("{} is no table", address.shown());
  const bool in_place = !table->row_identity.empty();
  if (const auto children = session.cascades_to(*table); !children.empty())
    fail("deletes cascade from {} to {}, whose rows would go too", address.shown(),
         excerpt(children[0]));

  Deduped deduped{.statements = in_place ? deleting_in_place(dialect, *table, key)
                                         : putting_back(dialect, *table, key)};
  if (dry_run) {
    const std::string count = fmt::format("SELECT count(*) FROM {} WHERE _wherry_rank > 1",
                                          ranked(dialect, *table, key, "1 AS one"));
    deduped.repeats = to_integer(session.connection().run(count).at(0, 0)).value_or(0);
    return deduped;
  }
  session.hold(table->name);
  try {
    session.begin();
    for (const std::string& statement : deduped.statements) {
      const std::int64_t rows = session.connection().run(statement).affected;
      if (statement.starts_with("DELETE")) deduped.repeats += rows;
      if (statement.starts_with("INSERT")) deduped.repeats -= rows;
    }
    session.commit();
  } catch (...) {
    session.release({});
    throw;
  }
  session.release({});
  return deduped;
}

}  // namespace wherry::sql
