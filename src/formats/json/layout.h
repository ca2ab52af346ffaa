#pragma once

#include <cstdint>

#include "storage/input.h"

namespace wherry::json {

enum class Layout : std::uint8_t {
  lines,    ///< A row on each line, so a bad one harms no other and the file can be read in ranges.
  array,    ///< The rows are the items of an array, or of several.
  objects,  ///< One or more objects, spread over lines in any way.
};

struct Front {
  Layout layout;
  std::int64_t mark_bytes;  ///< Of the byte-order mark.
};

/// `implied` is what the format's name says, for a front that leaves it open.
Front look_at_front(Input& input, Layout implied);

}  // namespace wherry::json
