#pragma once

#include <cstdint>

#include "core/options.h"

namespace wherry {

/// How the job's threads and its one memory budget are shared out.
struct Resources {
  explicit Resources(const Options& options);

  /// Larger splits make larger row groups; smaller ones keep all workers busy to the end.
  [[nodiscard]] std::int64_t split_bytes(std::int64_t total_bytes, bool large_pieces) const;
  /// What one writer may gather before it makes a piece.
  [[nodiscard]] std::int64_t piece_bytes() const { return memory / threads / 2; }
  /// What may wait for its turn, from all workers together.
  [[nodiscard]] std::int64_t held_bytes() const { return memory / 5; }

  /// With much more than can be held, workers that are ahead would mostly wait.
  [[nodiscard]] std::int64_t largest_split_bytes() const { return 2 * held_bytes(); }

  int threads;
  std::int64_t memory;
};

}  // namespace wherry
