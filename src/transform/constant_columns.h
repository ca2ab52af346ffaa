#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/contract.h"
#include "core/zone.h"

namespace wherry {

/// A value that all rows of a file share, such as its name, or `day=2030-01-01` in its path.
struct Constant {
  std::string column;
  std::optional<std::string> text;
  bool infer_type = false;
};

/// Adds the constants behind a source's own columns.
std::unique_ptr<Source> with_constants(std::unique_ptr<Source> source,
                                       std::vector<Constant> constants, const Zone& zone);

}  // namespace wherry
