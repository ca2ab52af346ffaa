#pragma once

#include "connectors/sqlite/database.h"
#include "core/address.h"

namespace wherry::sqlite {

/// A table or a view. Its types are guessed from the declarations and the first rows.
std::unique_ptr<Source> make_source(std::shared_ptr<Database> database, const Address& table,
                                    const Zone& zone);

}  // namespace wherry::sqlite
