#pragma once

#include <memory>

#include "connectors/mysql/connection.h"
#include "sql/session.h"

namespace wherry::mysql {

/// By `LOAD DATA LOCAL` if the server `takes_files`, and else by inserts. `own` is as in
/// `BulkLoader`.
std::unique_ptr<sql::Loader> make_loader(std::shared_ptr<Server> server, sql::Connection* own,
                                         const sql::Loading& loading, bool takes_files);

}  // namespace wherry::mysql
