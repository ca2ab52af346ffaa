#include "connectors/mysql/catalog.h"

#include "connectors/mysql/types.h"
#include "core/text.h"

namespace wherry::mysql {

std::vector<Entry> list_tables(sql::Connection& connection) {
  const sql::Result found = connection.run("SHOW FULL TABLES");
  std::vector<Entry> entries;
  for (std::size_t row = 0; row < found.size(); ++row) {
    if (!found.at(row, 0).starts_with("_wherry_"))
      entries.push_back({found.at(row, 0), found.at(row, 1).ends_with("VIEW") ? "view" : "table"});
  }
  return entries;
}

std::optional<Described> describe_table(sql::Connection& connection, const std::string& table) {
  const Dialect dialect;
  const std::string it =
      fmt::format("table_schema = DATABASE() AND table_name = {}", literal(table));
  const sql::Result about =
      connection.run(fmt::format("SELECT table_name, table_type, engine, transactions, data_length "
                                 "FROM information_schema.tables "
                                 "LEFT JOIN information_schema.engines USING (engine) WHERE {}",
                                 it));
  if (about.size() == 0) return std::nullopt;
  Described described{
      .table = {.name = about.at(0, 0), .columns = {}, .is_view = about.at(0, 1).ends_with("VIEW")},
      .engine = about.at(0, 2),
      .has_transactions = about.at(0, 3) == "YES",
      .bytes = to_integer(about.at(0, 4)).value_or(0)};
  const sql::Result key =
      connection.run(fmt::format("SELECT column_name FROM information_schema.statistics WHERE {} "
                                 "AND index_name = 'PRIMARY' ORDER BY seq_in_index",
                                 it));
  const sql::Result found = connection.run(
      fmt::format("SELECT column_name, column_type, is_nullable, column_default IS NOT NULL, "
                  "lower(extra), collation_name "
                  "FROM information_schema.columns WHERE {} ORDER BY ordinal_position",
                  it));
  for (std::size_t row = 0; row < found.size(); ++row) {
    const std::string extra = found.at(row, 4);
    const auto says = [&](std::string_view what) { return extra.find(what) != std::string::npos; };
    sql::TableColumn& column = described.table.columns.emplace_back(sql::TableColumn{
        .name = found.at(row, 0),
        .declared_type = found.at(row, 1),
        .not_null = found.at(row, 2) == "NO",
        .has_default = found.at(row, 3) == "1" || says("auto_increment"),
        .generated = says("virtual generated") || says("stored generated"),
        .collation =
            found.at(row, 5).empty() ? "" : " COLLATE " + dialect.quote(found.at(row, 5))});
    for (std::size_t i = 0; i < key.size(); ++i)
      column.key = key.at(i, 0) == column.name ? static_cast<int>(i) + 1 : column.key;
  }
  for (std::size_t i = 0; i < key.size(); ++i)
    described.table.row_identity.push_back(dialect.quote(key.at(i, 0)));
  return described;
}

std::vector<std::string> cascades_from(sql::Connection& connection, const sql::Table& table) {
  const sql::Result found = connection.run(
      fmt::format("SELECT table_name FROM information_schema.referential_constraints WHERE "
                  "unique_constraint_schema = DATABASE() "
                  "AND referenced_table_name = {} AND delete_rule NOT IN ('NO ACTION', 'RESTRICT')",
                  literal(table.name)));
  std::vector<std::string> children(found.size());
  for (std::size_t row = 0; row < found.size(); ++row) children[row] = found.at(row, 0);
  return children;
}

}  // namespace wherry::mysql
