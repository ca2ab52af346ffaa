#pragma once

#include <span>
#include <string>

#include "formats/excel/package.h"
#include "storage/packer.h"

namespace wherry::excel {

/// Writes the shared strings with all blanked out that none of these sheets uses. Otherwise the
/// texts of a sheet that was replaced would still be in the file.
void write_used_strings(const Package& package, std::span<const std::string> sheet_paths,
                        ZipPacker& zip);

}  // namespace wherry::excel
