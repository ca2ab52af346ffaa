#pragma once

#include <string_view>
#include <vector>

#include "core/connector.h"

// Folders named `COLUMN=VALUE`, as Hive and Spark lay them out.
namespace wherry::files {

/// The values in the folders between a folder or pattern and one of its files, less those for which
/// the file has a column of its own.
std::vector<Constant> partition_values(std::string_view location, std::string_view file,
                                       const Schema& columns);

}  // namespace wherry::files
