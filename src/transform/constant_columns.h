#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/connector.h"
#include "core/zone.h"

namespace wherry {

/// Adds the constants behind a source's own columns.
std::unique_ptr<Source> with_constants(std::unique_ptr<Source> source,
                                       std::vector<Constant> constants, const Zone& zone);

}  // namespace wherry
