#pragma once

#include <memory>
#include <vector>

#include "formats/json/slot.h"
#include "formats/record_block.h"

namespace wherry::json {

/// Makes arrays of JSON rows, on one thread.
class Builder {
 public:
  /// The slot for whole rows has a child for each column. If `rows_are_values`, a row that is not
  /// an object goes into its only child.
  Builder(const Slot& rows, bool rows_are_values);
  Builder(Builder&&) noexcept;
  ~Builder();

  /// An array for each child, or null for one that is unwanted. It may throw `GuessBroken`.
  std::vector<Array> build(const RecordBlock& block, Faults& faults);

 private:
  class Work;
  std::unique_ptr<Work> work_;
};

}  // namespace wherry::json
