#pragma once

#include <optional>
#include <string_view>

#include "values/calendar.h"
#include "values/spelling.h"

namespace wherry {

/// Reads a date, a time or both in any usual spelling: ISO 8601, `2030/04/03`, `3.4.2030`,
/// `3 Apr 2030`, `April 3, 2030 1:05 PM`, and `03/04/2030` in the given order. With no order, that
/// last form is read only where both orders agree.
std::optional<Moment> scan_moment(std::string_view text, DateOrder order);

}  // namespace wherry
