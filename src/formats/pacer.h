#pragma once

#include <algorithm>
#include <chrono>

#include "core/contract.h"
#include "storage/input.h"

namespace wherry {

/// Says when the rows that a slow stream has delivered should go on without waiting for more.
/// There is one for each split.
class Pacer {
 public:
  explicit Pacer(Pace pace) : pace_(pace) {}

  /// Waits until the stream has more, or the rows that are held have waited long enough.
  bool await(ByteStream& stream, std::int64_t rows_held) const {
    using std::chrono::milliseconds;
    // An idle stream gives empty splits, so that the run can still be stopped.
    const milliseconds patience = rows_held == 0 ? Pace().longest_wait : pace_.longest_wait;
    const auto waited = std::chrono::floor<milliseconds>(Clock::now() - start_);
    if (rows_held >= pace_.enough_rows || waited >= patience) return stream.ready(milliseconds(0));
    return stream.ready(patience - waited);
  }

 private:
  using Clock = std::chrono::steady_clock;

  Pace pace_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace wherry
