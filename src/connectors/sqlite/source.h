#pragma once

#include "connectors/sqlite/database.h"
#include "core/address.h"
#include "sql/database_connector.h"

namespace wherry::sqlite {

/// A table or a view. Its types are guessed from the declarations and the first rows.
std::unique_ptr<Source> make_source(std::shared_ptr<Database> database,
                                    const sql::Selection& selection, const Zone& zone);

}  // namespace wherry::sqlite
