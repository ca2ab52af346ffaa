#pragma once

#include "formats/format.h"

// Either reads what the other writes: the two differ in what they write, and in what they take a
// damaged first line for.
namespace wherry::json {

Format json_format();
Format lines_format();

}  // namespace wherry::json
