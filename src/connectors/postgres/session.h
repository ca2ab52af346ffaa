#pragma once

#include <memory>

#include "connectors/postgres/connection.h"
#include "sql/session.h"

namespace wherry::postgres {

std::unique_ptr<sql::Session> make_session(const std::shared_ptr<Server>& server,
                                           const Context& context);

}  // namespace wherry::postgres
