#pragma once

#include <memory>

#include "core/connector.h"

namespace wherry::postgres {

std::shared_ptr<const Connector> connector();

}  // namespace wherry::postgres
