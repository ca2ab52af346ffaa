#pragma once

#include <memory>

#include "formats/format.h"

namespace wherry::csv {

/// Writes rows so that they read back the same under the same options.
std::unique_ptr<Encoder> make_encoder(const FileToWrite& file, char implied_delimiter);

}  // namespace wherry::csv
