#pragma once

#include <memory>
#include <vector>

#include "connectors/postgres/types.h"
#include "sql/session.h"

namespace wherry::postgres {

/// `types` are those of the loaded columns. `own` is as in `BulkLoader`.
std::unique_ptr<sql::Loader> make_loader(std::shared_ptr<Server> server, sql::Connection* own,
                                         const sql::Loading& loading, std::vector<Type> types,
                                         const Zone& zone);

}  // namespace wherry::postgres
