#pragma once

#include <memory>

#include "core/connector.h"
#include "sql/session.h"

namespace wherry::sql {

/// The load modes, written once for every SQL database. Each is one transaction.
std::unique_ptr<Sink> make_table_sink(std::unique_ptr<Session> session, const Address& table,
                                      Mode mode);

}  // namespace wherry::sql
