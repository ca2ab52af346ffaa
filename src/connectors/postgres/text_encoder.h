#pragma once

#include <span>

#include "connectors/postgres/types.h"
#include "core/batch.h"

namespace wherry::postgres {

/// The rows of a COPY in text, for the types that only the server can read, and for outliers.
Bytes encode_text(const Batch& batch, std::span<const Type> types);

}  // namespace wherry::postgres
