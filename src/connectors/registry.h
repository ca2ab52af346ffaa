#pragma once

#include "core/connector.h"

namespace wherry {

/// Every connector that is built in.
const Registry& builtin_connectors();

}  // namespace wherry
