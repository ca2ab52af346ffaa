#pragma once

#include <optional>

#include "core/limits.h"
#include "formats/record_block.h"
#include "values/json_shape.h"

namespace wherry::json {

/// What has been seen of a file's rows.
struct RowShapes {
  void merge(const RowShapes& other);

  JsonShape objects{limit::kJsonColumns};
  JsonShape others;  ///< They make a column of their own if no row is an object.
};

/// The shapes of a block's valid rows. The others get a fault.
RowShapes survey(const RecordBlock& block, Faults& faults);

}  // namespace wherry::json
