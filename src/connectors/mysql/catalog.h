#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/connector.h"
#include "sql/connection.h"
#include "sql/table.h"

// What the server's own tables say about a database.
namespace wherry::mysql {

struct Described {
  sql::Table table;
  std::string engine{};
  bool has_transactions = false;
  std::int64_t bytes = 0;
};

std::vector<Entry> list_tables(sql::Connection& connection);
std::optional<Described> describe_table(sql::Connection& connection, const std::string& table);
std::vector<std::string> cascades_from(sql::Connection& connection, const sql::Table& table);

}  // namespace wherry::mysql
