#pragma once

#include "core/connector.h"

namespace wherry::sqlite {

std::shared_ptr<const Connector> connector();

}  // namespace wherry::sqlite
