#pragma once

#include "formats/format.h"

namespace wherry::parquet_format {

Format format();

std::unique_ptr<Source> read(const FileToRead& file);

}  // namespace wherry::parquet_format
