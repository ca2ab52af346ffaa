#pragma once

#include <memory>
#include <vector>

#include "core/connector.h"

namespace wherry {

/// Reads several sources, one after another, as one table. Columns meet by name; their types widen
/// to hold every member's values; and a member that lacks a column has NULLs in it.
std::unique_ptr<Source> unite(std::vector<NamedSource> members, const Zone& zone);

}  // namespace wherry
