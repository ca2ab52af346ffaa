#pragma once

#include <chrono>

#include "wherry/control.h"

namespace wherry::cli {

/// One line on standard error, drawn only if that is a terminal and the job takes a while.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void update(const Progress& progress);

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point pass_start_ = Clock::now();
  Clock::time_point last_drawn_ = Clock::now();
  std::int64_t last_rows_ = 0;
  bool drawn_ = false;
};

}  // namespace wherry::cli
