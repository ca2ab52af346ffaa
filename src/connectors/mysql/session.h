#pragma once

#include <memory>

#include "connectors/mysql/connection.h"
#include "sql/session.h"

namespace wherry::mysql {

std::unique_ptr<sql::Session> make_session(const std::shared_ptr<Server>& server,
                                           const Context& context);

}  // namespace wherry::mysql
