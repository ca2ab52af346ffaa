#pragma once

#include <memory>

#include "core/connector.h"

namespace wherry::mysql {

std::shared_ptr<const Connector> connector();

}  // namespace wherry::mysql
