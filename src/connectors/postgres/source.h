#pragma once

#include <memory>

#include "connectors/postgres/connection.h"
#include "sql/database_connector.h"

namespace wherry::postgres {

/// Reads by binary COPY: a large table in ranges of pages, all under one snapshot.
std::unique_ptr<Source> make_source(std::shared_ptr<Server> server, sql::Selection selection,
                                    const Context& context);

}  // namespace wherry::postgres
