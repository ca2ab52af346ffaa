#pragma once

#include "formats/format.h"

namespace wherry::excel {

/// Writes one sheet, and further ones when that is full. An old workbook keeps its other sheets.
std::unique_ptr<Encoder> make_encoder(const FileToWrite& file);

}  // namespace wherry::excel
