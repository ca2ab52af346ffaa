#pragma once

#include <memory>
#include <vector>

#include "core/connector.h"
#include "formats/format.h"

namespace wherry::files {

/// Joins stores, compression and formats: any of these formats, in any store.
std::shared_ptr<const Connector> connector(std::vector<Format> formats);

}  // namespace wherry::files
