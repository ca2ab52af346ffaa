#pragma once

#include "formats/format.h"
#include "formats/json/layout.h"

namespace wherry::json {

/// Rows that are added to a file follow its layout, and not the one that is `implied`.
std::unique_ptr<Encoder> make_encoder(const FileToWrite& file, Layout implied);

}  // namespace wherry::json
