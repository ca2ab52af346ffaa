#pragma once

#include <string_view>
#include <vector>

#include "core/connector.h"
#include "values/spelling.h"

// Folders named `COLUMN=VALUE`, as Hive and Spark lay them out.
namespace wherry::files {

/// The values in the folders between a folder or pattern and one of its files, less those for which
/// the file has a column of its own.
std::vector<Constant> partition_values(std::string_view location, std::string_view file,
                                       const Schema& columns);

/// The name of the folder for a value, which can lead nowhere else and is never hidden.
std::string partition_folder(std::string_view column, Cell value);

/// The columns that a path such as `a=1/b=2/` names; nothing if it has a folder of another kind.
std::optional<std::vector<std::string>> partition_columns(std::string_view folders);

}  // namespace wherry::files
