#pragma once

#include <memory>

#include "connectors/mysql/connection.h"
#include "sql/database_connector.h"

namespace wherry::mysql {

inline constexpr Option kSplitKey{
    .name = "split-key",
    .value = "COLUMN",
    .help = "Read in parallel by ranges of this column, each range from a snapshot of its own"};

/// `split_key` may be empty.
std::unique_ptr<Source> make_source(std::shared_ptr<Server> server, sql::Selection selection,
                                    const std::string& split_key, const Context& context);

}  // namespace wherry::mysql
