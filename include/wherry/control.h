#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

namespace wherry {

struct Progress {
  bool surveying = false;  ///< This pass only finds out the types.
  std::int64_t rows = 0;
  std::int64_t bytes = 0;
  std::int64_t total_bytes = 0;  ///< Zero if the source cannot tell.
};

/// The caller's hold on a running job.
struct Control {
  /// Set from any thread or a signal handler. The job stops soon, leaving its targets unchanged.
  std::atomic<bool> cancel{false};
  /// Called often, from one of the job's threads at a time. It must return quickly.
  std::function<void(const Progress&)> on_progress;
};

}  // namespace wherry
