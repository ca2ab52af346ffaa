#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "formats/json/slot.h"

namespace wherry::json {

/// The values that a block of rows has for one slot. Those that are missing are filled in late.
struct Gathered {
  explicit Gathered(const Slot& of);

  /// Adds NULLs, or takes values off again, until there are so many.
  void resize(std::size_t count);
  /// Makes the array of `count` values, and starts again. The faults count in those values.
  Array finish(std::size_t count, Faults& faults);

  const Slot* slot;
  /// For an object or an array, a cell says only whether it is NULL.
  std::vector<Cell> cells;
  std::vector<std::int32_t> offsets{0};  ///< Of each array, in its child's values.
  std::vector<Gathered> children;

 private:
  Array finish_nested(Faults& faults);

  std::optional<ColumnParser> parser_;
};

}  // namespace wherry::json
