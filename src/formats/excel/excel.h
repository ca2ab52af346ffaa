#pragma once

#include "formats/format.h"

// Either reads both kinds of workbook, since they are often named for one another.
namespace wherry::excel {

Format xlsx_format();
/// `.xls` and `.xlsm`, which are only read.
Format xls_format();

}  // namespace wherry::excel
