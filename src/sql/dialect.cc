#include "sql/dialect.h"

#include <map>
#include <ranges>

#include "core/error.h"
#include "core/text.h"

namespace wherry::sql {

std::string Dialect::quote(std::string_view name) const {
  std::string quoted = "\"";
  for (const char c : name) {
    if (c == '\0') fail("the name {} holds a NUL, which SQL cannot; use --rename", excerpt(name));
    quoted.append(c == '"' ? 2 : 1, c);
  }
  return quoted + '"';
}

std::string Dialect::column_list(const Schema& columns) const {
  std::vector<std::string> names;
  for (const Column& column : columns) names.push_back(quote(column.name));
  return fmt::to_string(fmt::join(names, ", "));
}

std::string Dialect::create_table(std::string_view table, const Schema& columns) const {
  std::vector<std::string> lines;
  std::map<int, std::string> key;
  for (const Column& column : columns) {
    const std::string type = column_type(column);
    lines.push_back(fmt::format("{}{}{}{}", quote(column.name), type.empty() ? "" : " ", type,
                                column.nullable ? "" : " NOT NULL"));
    if (column.key > 0) key[column.key] = quote(column.name);
  }
  if (!key.empty())
    lines.push_back(fmt::format("PRIMARY KEY ({})", fmt::join(std::views::values(key), ", ")));
  return fmt::format("CREATE TABLE {} (\n  {}\n)", quote(table), fmt::join(lines, ",\n  "));
}

std::string Dialect::select(std::string_view table, const Schema& columns) const {
  return fmt::format("SELECT {} FROM {}", columns.empty() ? "1" : column_list(columns),
                     quote(table));
}

std::string Dialect::delete_all(std::string_view table) const {
  return "DELETE FROM " + quote(table);
}

}  // namespace wherry::sql
