#pragma once

#include "connectors/sqlite/database.h"
#include "connectors/sqlite/types.h"

namespace wherry::sqlite {

/// `guessing` is the dialect that chose the table's types, if this run created the table.
std::unique_ptr<sql::Loader> make_loader(Database& database, const sql::Table& table,
                                         const Schema& columns, Dialect* guessing,
                                         const Zone& zone);

}  // namespace wherry::sqlite
