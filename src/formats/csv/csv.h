#pragma once

#include "formats/format.h"

namespace wherry::csv {

Format csv_format();
Format tsv_format();

}  // namespace wherry::csv
