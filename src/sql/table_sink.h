#pragma once

#include <memory>

#include "core/connector.h"
#include "sql/session.h"

namespace wherry::sql {

/// The load modes, written once for every SQL database. Each is one change for those who read.
std::unique_ptr<Sink> make_table_sink(std::unique_ptr<Session> session, const Address& table,
                                      Load load, const Zone& zone);

}  // namespace wherry::sql
